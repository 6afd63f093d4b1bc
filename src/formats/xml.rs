//! Attributes of the XML elements that HPCToolkit writes.

use std::borrow::Cow;

use quick_xml::XmlVersion;
use quick_xml::events::BytesStart;

pub fn attribute<'a>(element: &'a BytesStart, key: &str) -> Option<Cow<'a, str>> {
    let attribute = element.try_get_attribute(key).ok()??;
    Some(attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value))
}

pub fn number(element: &BytesStart, key: &str) -> Option<u32> {
    attribute(element, key)?.trim().parse().ok()
}
