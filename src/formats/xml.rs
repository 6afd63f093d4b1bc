//! Attributes and texts of the XML elements that HPCToolkit and TAU write.

use std::borrow::Cow;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

pub fn attribute<'a>(element: &'a BytesStart, key: &str) -> Option<Cow<'a, str>> {
    let attribute = element.try_get_attribute(key).ok()??;
    Some(attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value))
}

pub fn number(element: &BytesStart, key: &str) -> Option<u32> {
    attribute(element, key)?.trim().parse().ok()
}

/// `tag` is what stands between the angle brackets.
pub fn attribute_in(tag: &str, key: &str) -> Option<String> {
    attribute(&BytesStart::from_content(tag, tag.find(char::is_whitespace)?), key).map(Cow::into_owned)
}

/// The name, without its prefix, and the text of each element in `xml`, as far as that is sound.
pub fn children(xml: &str) -> Vec<(String, String)> {
    let (mut reader, mut children) = (quick_xml::Reader::from_str(xml), Vec::new());
    reader.config_mut().allow_dangling_amp = true;
    let mut text = String::new();
    loop {
        match reader.read_event() {
            Ok(Event::Start(_)) => text.clear(),
            Ok(Event::Text(part)) => text += &part.xml10_content(),
            Ok(Event::CData(part)) => text += &part.xml10_content(),
            Ok(Event::GeneralRef(name)) => {
                let reference = format!("&{};", name.xml10_content());
                text += quick_xml::escape::unescape(&reference).as_deref().unwrap_or(&reference);
            }
            Ok(Event::End(tag)) => children.push((tag.local_name().into_inner().to_owned(), std::mem::take(&mut text))),
            Ok(Event::Eof) | Err(_) => return children,
            Ok(_) => {}
        }
    }
}
