//! Commands on a remote trace, and what they say when the far side is not as it should be.

use std::fs;
use std::io::Write;

use traceloom::engine::remote::VERSION;

use super::{SSH, quoted};
use crate::program::*;

#[test]
fn commands_print_what_they_do_locally_whatever_the_login_prints() {
    let sandbox = Sandbox::with_sample();
    let command = format!("echo Welcome; printf 'no line end'; echo quota >&2; {}", sandbox.far_command());
    for words in ["info", "lanes --lanes rank=3", "stack --at 5s", "profile --view tree", "counters", "findings"] {
        let line = |path| Vec::from_iter(words.split(' ').chain([path, "--json"]));
        let (near, far) = (sandbox.run(&line("trace")), sandbox.run_remotely(&command, &line("commands:trace")));
        assert_eq!((far.status, far.out, far.err), (0, near.out, near.err), "{words}");
    }
    sandbox.run(&["render", "trace", "--bare", "-o", "near.png"]);
    sandbox.run_remotely(&command, &["render", "ssh://commands/~/trace", "--bare", "-o", "far.png"]);
    assert!(read_png(&sandbox.path("near.png")) == read_png(&sandbox.path("far.png")));
    assert!(sandbox.run_remotely(&command, &["compare", "trace", "commands:trace"]).out.contains("No difference"));

    assert_eq!(sandbox.run_remotely(&command, &["library", "add", "commands:trace", "-n", "far"]).status, 0);
    assert_eq!(sandbox.library("show far")["trace"], "ssh://commands/~/trace");
    let offline = sandbox.run_remotely("false", &["compare", "trace", "library:far"]);
    assert!(offline.out.contains("No difference") && offline.err.contains("stored profile"), "{}", offline.err);
}

#[test]
fn a_path_is_never_shell_code_and_a_host_never_an_option() {
    let (sandbox, name) = (small_v4(), "-a 'b\" $(touch mark) `touch mark`; é*");
    fs::rename(sandbox.trace(), sandbox.path(name)).unwrap();
    let run = sandbox.run_remotely(&sandbox.far_command(), &["info", &format!("names:{name}")]);
    assert_eq!(run.status, 0, "{}", run.err);
    for address in ["ssh://-oProxyCommand=touch mark/p", "ssh://$(touch mark)@names/p"] {
        let run = sandbox.run_remotely(&sandbox.far_command(), &["info", address]);
        assert!(run.status == 1 && run.err.contains("is not the name of a"), "{}", run.err);
    }
    assert!(!sandbox.path("mark").exists());
}

#[test]
fn a_far_side_that_is_not_in_order_is_explained() {
    let sandbox = small_v4();
    let greeting = format!("traceloom serves protocol {VERSION}\n");
    let saying = |name: &str, bytes: &[u8]| {
        fs::write(sandbox.path(name), [greeting.as_bytes(), bytes].concat()).unwrap();
        format!("cat {}; cat >/dev/null; :", quoted(sandbox.path(name)))
    };
    let framed = |plain: &[u8]| {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(plain).unwrap();
        let packed = encoder.finish().unwrap();
        [&(packed.len() as u32).to_le_bytes()[..], &packed, b"\n"].concat()
    };
    for (command, says) in [
        ("/nowhere/traceloom".to_owned(), "`/nowhere/traceloom` cannot be started on faults"),
        ("echo 'Your allocation has expired'; :".to_owned(), "Your allocation has expired"),
        ("echo traceloom serves protocol 0.0.1; :".to_owned(), "faults has Traceloom 0.0.1, and this is"),
        (saying("huge", &[0xff; 8]), "something other than a message"),
        (saying("damaged", b"\x02\0\0\0ab\n"), "a message is damaged"),
        (saying("nonsense", &framed(&[0xff; 40])), "a message makes no sense"),
        (sandbox.far_command(), "faults: missing: "),
    ] {
        let run = sandbox.run_remotely(&command, &["info", "faults:missing"]);
        assert!(run.status == 1 && run.err.contains(says), "{command}: {}", run.err);
    }
    let run = sandbox.run_with(&[("TRACELOOM_SSH", "/nowhere/ssh")], &["info", "faults:trace"]);
    assert!(run.err.contains("cannot start `/nowhere/ssh`"), "{}", run.err);
}

#[test]
fn settings_are_read_only_to_find_a_hosts_command() {
    let sandbox = small_v4();
    let save = |text: &str| fs::write(sandbox.path("data/settings.json"), text).unwrap();
    let info = |path| sandbox.run_with(&[("TRACELOOM_SSH", &SSH)], &["info", path]);
    fs::create_dir(sandbox.path("data")).unwrap();
    save(&serde_json::json!({"version": 3, "remote_commands": {"saved": sandbox.far_command()}}).to_string());
    assert_eq!(info("saved:trace").out, info("trace").out);
    save("{");
    assert_eq!(info("trace").err, "");
    let run = sandbox.run_with(&[("TRACELOOM_SSH", "false")], &["info", "saved:trace"]);
    assert!(run.err.contains("settings.json"), "{}", run.err);
}
