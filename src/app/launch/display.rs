//! What a display lacks, in words. The windowing library panics at most of these, or does not say which it is.

fn is_set(name: &str) -> bool {
    std::env::var_os(name).is_some_and(|value| !value.is_empty())
}

fn is_wayland() -> bool {
    is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET")
}

pub fn check_libraries() -> Result<(), String> {
    let libraries: &[&str] = if !cfg!(target_os = "linux") {
        &[]
    } else if is_wayland() {
        &["libxkbcommon.so.0", "libwayland-client.so.0"]
    } else if is_set("DISPLAY") {
        &[
            "libxkbcommon.so.0", "libxkbcommon-x11.so.0", "libX11.so.6", "libX11-xcb.so.1", "libXcursor.so.1",
            "libXi.so.6",
        ]
    } else {
        return Err("there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set)".to_owned());
    };
    // SAFETY: loading runs a library's initialisers, and these are the system libraries that the window loads next.
    let missing =
        libraries.iter().find(|&&name| unsafe { libloading::Library::new(name) }.map(std::mem::forget).is_err());
    missing.map_or(Ok(()), |name| Err(format!("the library {name} is not installed")))
}

/// Only for after a failure, since it takes several round trips.
#[cfg(target_os = "linux")]
pub fn diagnose() -> Option<String> {
    use x11rb::connection::RequestConnection;

    let display = std::env::var("DISPLAY").ok().filter(|_| !is_wayland())?;
    let Ok((connection, _)) = x11rb::connect(None) else {
        return Some(format!("the display {display} does not answer"));
    };
    let is_missing = |name: &&'static str| matches!(connection.extension_information(name), Ok(None));
    let missing = ["RANDR", "XInputExtension", "XKEYBOARD"].into_iter().find(is_missing)?;
    Some(format!("the X server of {display} lacks the extension {missing}"))
}

#[cfg(not(target_os = "linux"))]
pub fn diagnose() -> Option<String> {
    None
}
