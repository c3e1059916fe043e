<root>
<Question QID="Q1" QUSERID="U1" QTYPE="YES_NO" QGOLD_YN="Yes">
  <QSubject>Café cover</QSubject>
  <QBody>Is my café covered?</QBody>
  <Comment CID="Q1_C1" CUSERID="U2" CGOLD="Good" CGOLD_YN="Yes">
    <CSubject>RE: Café cover</CSubject>
    <CBody>Yes, up to £750.</CBody>
  </Comment>
  <Comment CID="Q1_C2" CUSERID="U1" CGOLD="Dialogue" CGOLD_YN="Not Applicable">
    <CSubject>Thanks</CSubject>
    <CBody>That helps &amp; more.</CBody>
  </Comment>
</Question>
<Question QID="Q2" QUSERID="U3" QTYPE="GENERAL" QGOLD_YN="Not Applicable">
  <QSubject>Fees</QSubject>
  <QBody>What is the fee?</QBody>
</Question>
</root>
