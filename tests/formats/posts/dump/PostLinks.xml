<?xml version="1.0" encoding="utf-8"?>
<postlinks>
  <row Id="1" PostId="4" RelatedPostId="1" LinkTypeId="3" />
  <row Id="2" PostId="5" RelatedPostId="1" LinkTypeId="1" />
  <row Id="3" PostId="99" RelatedPostId="1" LinkTypeId="3" />
</postlinks>
