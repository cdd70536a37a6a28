//! XML's references to characters, in text that is quoted from a file as it stands there.

/// `text` with each reference, such as `&gt;` or `&#62;`, replaced by its character.
///
/// A quotation need not be well-formed XML: it may cross tags, or come from a CDATA section. So any other `&` stays.
pub fn unescaped(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let reference = piece.split_once(';').and_then(|(name, rest)| Some((character(name)?, rest)));
        let (first, rest) = reference.unwrap_or(('&', piece));
        plain.push(first);
        plain.push_str(rest);
    }
    plain
}

/// What `&name;` stands for.
fn character(name: &str) -> Option<char> {
    match name {
        "lt" => Some('<'),
        "gt" => Some('>'),
        "amp" => Some('&'),
        "apos" => Some('\''),
        "quot" => Some('"'),
        _ => match name.strip_prefix("#x") {
            Some(hexadecimal) => char::from_u32(u32::from_str_radix(hexadecimal, 16).ok()?),
            None => char::from_u32(name.strip_prefix('#')?.parse().ok()?),
        },
    }
}

#[cfg(test)]
mod tests {
    use crate::base::source::Source;

    #[test]
    fn an_excerpt_of_xml_has_each_reference_decoded_once() {
        let excerpt = |file: &str, text: &str| Source::new(file, text).span(0..text.len()).excerpt();
        assert_eq!(excerpt("m.xml", "a &gt;= b &#62; c&#x3C;d &amp;&amp;&#10;  &quot;e&apos;"), "a >= b > c<d && \"e'");
        assert_eq!(excerpt("m.xml", "&amp;gt; a && b; &own;"), "&gt; a && b; &own;");
        assert_eq!(excerpt("m.rha", "`&gt;`"), "`&gt;`");
    }
}
