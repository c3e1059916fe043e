<?xml version="1.0" encoding="utf-8"?>
<posts>
  <row Id="1" PostTypeId="1" AcceptedAnswerId="3" OwnerUserId="7" Title="Is my café covered?" Body="&lt;p&gt;It is small.&lt;/p&gt;" />
  <row Id="2" PostTypeId="2" ParentId="1" OwnerDisplayName="guest" Body="&lt;p&gt;Who knows?&lt;/p&gt;" />
  <row Id="3" PostTypeId="2" ParentId="1" OwnerUserId="8" Body="&lt;p&gt;Yes:&lt;/p&gt;&#xA;&lt;ul&gt;&lt;li&gt;fire &amp;amp; theft&lt;/li&gt;&lt;/ul&gt;" />
  <row Id="4" PostTypeId="1" Title="Are shops insured?" Body="" />
  <row Id="5" PostTypeId="1" Title="And boats?" Body="" />
  <row Id="6" PostTypeId="5" Body="&lt;p&gt;About this tag.&lt;/p&gt;" />
</posts>
