//! A far engine behind a slow link.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use traceloom::engine::remote::reach;
use traceloom::engine::{Answer, Delivery, Engine, Order, Request, Snapshots, Source, Topic};
use traceloom::trace::{Nanos, TimeRange};

use crate::measure::{answer_time, medians};
use crate::report::{time, time_within};
use crate::subject::{Subject, picture_of};

const TABLE: &str = "Over a link of 20 Mbit/s and 50 ms";
pub const SLOW_LINK: &str = "--slow-link";
const ONE_WAY: Duration = Duration::from_millis(25);
const BYTES_PER_SECOND: f64 = 20e6 / 8.0;
const PACKET_BYTES: usize = 4096;

/// In place of `ssh`.
pub fn run_behind_slow_link(command: &str) {
    let mut far =
        Command::new("sh").args(["-c", command]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (input, output) = (far.stdin.take().unwrap(), far.stdout.take().unwrap());
    std::thread::spawn(move || carry(std::io::stdin(), input));
    carry(output, std::io::stdout());
    far.wait().unwrap();
}

/// Its queue has no end, which is the worst case for what is sent later.
fn carry(mut from: impl Read + Send + 'static, mut to: impl Write) {
    let (sender, packets) = crossbeam_channel::unbounded();
    std::thread::spawn(move || {
        let (mut packet, mut free) = ([0; PACKET_BYTES], Instant::now());
        while let Ok(length @ 1..) = from.read(&mut packet) {
            free = free.max(Instant::now()) + Duration::from_secs_f64(length as f64 / BYTES_PER_SECOND);
            let _ = sender.send((free + ONE_WAY, packet[..length].to_vec()));
        }
    });
    let _ = packets.iter().try_for_each(|(arrival, packet)| {
        std::thread::sleep(arrival.saturating_duration_since(Instant::now()));
        to.write_all(&packet).and_then(|()| to.flush())
    });
}

/// Until there is anything to show, until each pixel has come, and until the last bits of their colours have.
fn picture_times(engine: &mut Engine, time: TimeRange) -> [Duration; 3] {
    let (started, request, mut times) = (Instant::now(), picture_of(time, Delivery::Progressive), [None; 3]);
    let mut missing = request.frame.width * request.frame.height;
    let answer = engine.ask(Request::Picture(request), |partial| {
        if let Answer::Band(band) = partial {
            missing = missing.saturating_sub(band.image.pixels.len());
        }
        times[usize::from(missing == 0)].get_or_insert(started.elapsed());
    });
    assert!(matches!(answer, Answer::Picture(_)), "{answer:?}");
    times.map(|time| time.unwrap_or(started.elapsed()))
}

pub fn benchmark(subject: &Subject) {
    let (span, own) = (subject.open().1.span, std::env::current_exe().unwrap());
    let cache = format!("TRACELOOM_CACHE_DIR={}", subject.cache().folder.0.display());
    reach().ssh = shlex::try_join([own.to_str().unwrap(), SLOW_LINK]).ok();
    reach().command = shlex::try_join(["env", &cache, env!("CARGO_BIN_EXE_traceloom")]).ok();
    let source = Source::at(format!("far:{}", subject.path.display()).into());
    let mut engine = Engine::new(subject.cache(), |_| {});
    let order = Order { source, time_unit: None, snapshots: Snapshots::AsLanesLoad };
    let opening = [Request::Open(order), Request::Lanes(Default::default())].map(|own| answer_time(&mut engine, own));
    subject.add(TABLE, "Opening, with its lanes", time(opening.iter().sum::<Duration>().as_secs_f64() * 1e3));
    let part =
        |share: u64| subject.unseen(TimeRange::new(span.middle(), span.middle() + Nanos(span.duration().0 / share)));
    for (name, share, steps) in
        [("Half", 2, 0), ("A tenth", 10, 0), ("A thousandth", 1000, 0), ("After a drag", 10, 30)]
    {
        let times = std::cell::Cell::new([Duration::ZERO; 3]);
        let mut zoom = || {
            for _ in 0..steps {
                engine.submit(Topic::Main, Request::Picture(picture_of(part(share), Delivery::Progressive)));
                std::thread::sleep(Duration::from_millis(16));
            }
            times.set(picture_times(&mut engine, part(share)));
            times.get()[0]
        };
        let [preview, pixels, bits] = medians([&mut zoom, &mut || times.get()[1], &mut || times.get()[2]]);
        let [preview, pixels, bits] =
            [(preview, 150.0), (pixels, 1000.0), (bits, 1000.0)].map(|(own, most)| time_within(own, most));
        subject.add(TABLE, name, format!("{preview}, {pixels}, {bits}"));
    }
}
