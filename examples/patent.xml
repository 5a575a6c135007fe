<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE us-patent-grant SYSTEM "us-patent-grant-v45-2014-04-03.dtd" [ ]>
<!-- An invented patent, in the USPTO's format. -->
<us-patent-grant lang="EN" country="US">
<us-bibliographic-data-grant>
<publication-reference>
<document-id><country>US</country><doc-number>00000001</doc-number><kind>B2</kind></document-id>
</publication-reference>
<application-reference>
<document-id><country>US</country><doc-number>99999999</doc-number></document-id>
</application-reference>
<invention-title>Magnetic head with a <i>protective</i> layer</invention-title>
</us-bibliographic-data-grant>
<abstract>
<p>A magnetic head has a pole tip under a protective layer of silicon nitride.</p>
</abstract>
<description>
<heading>DETAILED DESCRIPTION</heading>
<p><figref>FIG. 1</figref> shows the slider <b>10</b>. A film of Al<sub>2</sub>O<sub>3 </sub>is formed by
sputtering.<tables><table><tgroup><tbody><row><entry>40 nm</entry></row></tbody></tgroup></table></tables></p>
</description>
<us-claim-statement>What is claimed is:</us-claim-statement>
<claims>
<claim num="00001">
<claim-text>1. A magnetic head comprising:<claim-text>a pole tip; and</claim-text>
<claim-text>a protective layer.</claim-text></claim-text>
</claim>
<claim num="00002">
<claim-text>2. The magnetic head of <claim-ref>claim 1</claim-ref>, wherein the pole tip is made of
permalloy.</claim-text>
</claim>
</claims>
</us-patent-grant>
