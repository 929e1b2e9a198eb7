//! Protobuf's text format.

use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage};
use tinytf_tensor::{Result, status};

/// The parser recurses, and the binary decoder has this limit too.
pub(crate) const MAX_NESTING: usize = 100;

/// Whether messages nest deeper than the limit. Strings and comments do not count.
fn is_too_deep(text: &str) -> bool {
    let (mut bytes, mut depth) = (text.bytes(), 0usize);
    while let Some(byte) = bytes.next() {
        match byte {
            b'{' | b'<' => depth += 1,
            b'}' | b'>' => depth = depth.saturating_sub(1),
            b'#' => drop(bytes.find(|&next| next == b'\n')),
            b'"' | b'\'' => {
                while let Some(b'\\') = bytes.find(|&next| next == byte || next == b'\\') {
                    bytes.next();
                }
            }
            _ => {}
        }
        if depth > MAX_NESTING {
            return true;
        }
    }
    false
}

/// Parses the text of the message `tensorflow.{name}`, which is `M`.
pub(crate) fn parse<M: Message + Default>(name: &str, text: &str) -> Result<M> {
    if is_too_deep(text) {
        return Err(status!(DataLoss, "messages nest deeper than the limit of {MAX_NESTING}"));
    }
    let pool = DescriptorPool::decode(crate::DESCRIPTORS).expect("the schema was compiled");
    let descriptor = pool.get_message_by_name(&format!("tensorflow.{name}"));
    let message = DynamicMessage::parse_text_format(descriptor.expect("the schema has it"), text)
        .map_err(|error| status!(DataLoss, "{error}"))?;
    message.transcode_to().map_err(|error| status!(DataLoss, "{error}"))
}
