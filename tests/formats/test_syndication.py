from wirecoder.formats.archive import read_archive

RSS = """<rss xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:wp="http://wordpress.org/export/1.2/">
<channel><language>en-GB</language>
  <item><guid>r-1</guid><title>Tea &amp; cocoa</title><description>Teaser</description>
    <content:encoded><![CDATA[<p>Prices <b>rose</b>.</p>]]></content:encoded>
    <pubDate>Sat, 02 Jan 2027 09:00:00 +0100</pubDate><category domain="place">Accra</category><category>Tea</category>
  </item>
  <item><link>r-2</link><description>Not yet</description><wp:status>draft</wp:status></item>
  <item><guid>r-3</guid><title>logo.png</title><wp:post_type>attachment</wp:post_type></item>
</channel></rss>"""

ATOM = """<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="de"><title>Feed</title>
  <entry><id>a-1</id><title>Kakao</title><summary type="html">&lt;p&gt;Preise steigen&lt;/p&gt;</summary>
    <category term="04000000" scheme="http://cv.iptc.org/newscodes/mediatopic/"/></entry>
</feed>"""


def read(tmp_path, document):
    (tmp_path / "feed.xml").write_text(document)
    return list(read_archive([tmp_path / "feed.xml"]))


def test_rss_gives_the_whole_text_holds_drafts_and_leaves_out_attachments(tmp_path):
    post, draft = read(tmp_path, RSS)
    assert (post.id, post.headline, post.body, post.published.hour) == ("r-1", "Tea & cocoa", "Prices rose.", 8)
    assert (post.status, post.codes) == ("usable", ["place/Accra", "subject/Tea"])
    assert (draft.id, draft.body, draft.status) == ("r-2", "Not yet", "withheld")


def test_atom_falls_back_on_the_summary(tmp_path):
    (entry,) = read(tmp_path, ATOM)
    assert (entry.id, entry.body, entry.language, entry.codes) == ("a-1", "Preise steigen", "de", ["medtop:04000000"])
