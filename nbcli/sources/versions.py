"""The first tokenizer version that reads each thing in the present way.

A model keeps its version, or it could not forget what it learned. To find a difference in the
code, search for its name.
"""

FOLDED_CHINESE = 2  # Traditional as Simplified, without fillers; also small capitals
SHOWN_ALTERNATIVE = 3  # one side of a multipart/alternative, where earlier versions read all
EMBEDDED_HTML = 3  # in AMP parts, invitations and the RTF of a .msg file
UNICODE_DISGUISES = 3  # overrides, stray marks, boxed letters, and Unicode's look-alikes
UNWRAPPED_LINKS = 3  # those of Safe Links and Proofpoint
VERIFIED_HOPS = 3  # a Received field is judged by what its server verified, not by the HELO name
IGNORED_PASSES = 3  # an SPF, DKIM or DMARC check that passed is no feature
FALSE_REPLIES = 3  # "Re:" with no thread behind it is a feature apart from the subject
OUTLOOK_AND_ALT_TEXT = 3  # pictures' alt text, Outlook's conditional comments, and AMP's tags
MORE_HIDING = 3  # clip-path, a far translation, a transparent fill or filter, frames' fallbacks
ICLOUD_RESULTS = 4  # iCloud's results, which stand below the hop that took the mail in
BIDI_OVERRIDE = 4  # text that <bdo> or unicode-bidi shows backwards
SVG_DESCRIPTIONS = 4  # an SVG's <desc> and <metadata>, which are never drawn
HTML_INVITATIONS = 4  # an invitation's description in HTML, where it adds to the plain one
FOREIGN_REPORTS = 4  # what looks like SpamAssassin's report is read whole if it came from outside
