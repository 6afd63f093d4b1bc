//! What travels. The server begins with a line that has its version. After that, each message is one frame: its length,
//! itself compressed and with a checksum, and a line end, which gets it through launchers that pass on whole lines.

use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use flate2::{Compression, bufread::ZlibDecoder, write::ZlibEncoder};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::strips::Strip;
use crate::engine::{Answer, Request, Ticket, Topic};
use crate::render::raster::Picture;

/// Both sides must have the same.
pub const VERSION: &str = env!("TRACELOOM_VERSION");
pub const GREETING: &str = "traceloom serves protocol ";
/// Of a message, compressed or not.
pub const MOST_BYTES: usize = 256 << 20;
/// The server says that it is there at least this often.
pub const HEARTBEAT: Duration = Duration::from_secs(2);
/// Of what a login script may print.
const MOST_NOISE: u64 = 1 << 20;

/// One engine among those that share a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ChannelId(pub u64);

#[derive(Serialize, Deserialize)]
pub enum Call {
    Submit(ChannelId, Topic, Ticket, Box<Request>),
    Cancel(ChannelId, Topic),
    Close(ChannelId),
    /// So many more bytes have been dealt with.
    Received(usize),
}

/// Without a part, it is a heartbeat.
pub type Word = Option<(ChannelId, Ticket, Part)>;

#[derive(Serialize, Deserialize)]
pub enum Part {
    Answer(Box<Answer>),
    Strip(Strip),
    /// A picture without its pixels, which have come as strips.
    Finished(Picture),
    /// The next bytes of an export: of a file in its folder, or of its only one.
    File(Option<String>, Vec<u8>),
}

fn invalid(cause: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}

pub fn frame(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let plain = postcard::to_vec(message).map_err(io::Error::other)?;
    if plain.len() > MOST_BYTES / 8 * 7 {
        return Err(io::Error::other(
            "the answer is too large to be sent; ask for less, or run the command over there",
        ));
    }
    let mut encoder = ZlibEncoder::new(vec![0; 4], Compression::new(3));
    encoder.write_all(&plain)?;
    let mut frame = encoder.finish()?;
    let length = frame.len() as u32 - 4;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    frame.push(b'\n');
    Ok(frame)
}

/// With the size of its frame. Memory is taken only for bytes that do come.
pub fn receive<T: DeserializeOwned>(input: &mut impl Read) -> io::Result<(T, usize)> {
    let (mut length, mut packed, mut plain) = ([0; 4], Vec::new(), Vec::new());
    input.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MOST_BYTES {
        return Err(invalid("something other than a message came"));
    }
    if input.take(length as u64 + 1).read_to_end(&mut packed)? <= length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    match ZlibDecoder::new(&packed[..]).take(MOST_BYTES as u64 + 1).read_to_end(&mut plain) {
        Ok(..=MOST_BYTES) => {
            Ok((postcard::from_bytes(&plain).map_err(|_| invalid("a message makes no sense"))?, length + 5))
        }
        Ok(_) => Err(invalid("a message is too large")),
        Err(_) => Err(invalid("a message is damaged")),
    }
}

/// The server's version, or else the last thing that was printed in its place.
pub fn greeting(input: &mut impl BufRead) -> Result<String, String> {
    let mut last = String::new();
    for line in input.take(MOST_NOISE).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        match line.split_once(GREETING) {
            Some((_, version)) => return Ok(version.chars().take(60).collect()),
            None if line.trim().is_empty() => {}
            None => last = line.trim().chars().take(200).collect(),
        }
    }
    Err(last)
}

#[test]
fn no_size_is_believed() {
    let read =
        |bytes: &[u8]| receive::<Vec<String>>(&mut &bytes[..]).map(|(words, _)| words).map_err(|error| error.kind());
    let whole = frame(&["one", "two"].as_slice()).unwrap();
    assert_eq!(read(&whole).unwrap(), ["one", "two"]);
    assert!((0..whole.len()).all(|length| read(&whole[..length]) == Err(io::ErrorKind::UnexpectedEof)));
    assert_eq!(read(b"Welcome to the cluster"), Err(io::ErrorKind::InvalidData));
    // A list that claims more entries than any memory has.
    assert_eq!(read(&frame(&(u64::MAX >> 1)).unwrap()), Err(io::ErrorKind::InvalidData));
    assert_eq!(greeting(&mut format!("Welcome\nno line end{GREETING}7\nrest").as_bytes()), Ok("7".to_owned()));
}
