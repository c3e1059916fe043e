<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE xml [<!ELEMENT xml (OrgQuestion*)>]>
<xml version="1.0">
<OrgQuestion ORGQ_ID="Q9">
  <OrgQSubject>Shops</OrgQSubject>
  <Thread THREAD_SEQUENCE="Q1">
    <RelQuestion RELQ_ID="Q1" RELQ_USERID="U1">
      <RelQSubject>Café cover</RelQSubject>
      <RelQBody>Is my café covered?</RelQBody>
    </RelQuestion>
    <RelComment RELC_ID="Q1_C1" RELC_USERID="U2" RELC_RELEVANCE2ORGQ="Bad" RELC_RELEVANCE2RELQ="Good">
      <RelCText>Yes, up to £750.</RelCText>
    </RelComment>
    <RelComment RELC_ID="Q1_C2" RELC_USERID="U3" RELC_RELEVANCE2RELQ="PotentiallyUseful">
      <RelCText>Ask your broker.</RelCText>
    </RelComment>
  </Thread>
</OrgQuestion>
</xml>
