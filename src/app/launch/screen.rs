//! Gets a frame's pixels into the window. An X server, which may be far away, is sent only those that have changed.

use std::error::Error;
use std::num::NonZeroU32;
use std::ops::Range;
use std::rc::Rc;

use egui_winit::winit::window::Window;

const BAND_ROWS: usize = 32;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

pub struct Screen {
    surface: Surface,
    shown: Vec<u32>,
    width: usize,
}

enum Surface {
    #[cfg(target_os = "linux")]
    X(Box<x::Surface>),
    Other(softbuffer::Surface<Rc<Window>, Rc<Window>>),
}

/// The columns and rows of what differs in each band.
fn changes(old: &[u32], new: &[u32], width: usize) -> Vec<[Range<usize>; 2]> {
    if old.len() != new.len() {
        return vec![[0..width, 0..new.len() / width]];
    }
    let of_row = |(old, new): (&[u32], &[u32])| {
        let mut differing = (0..width).filter(|&x| old[x] != new[x]);
        let first = (old != new).then(|| differing.next())??;
        Some(first..differing.next_back().unwrap_or(first) + 1)
    };
    let of_band = |(band, (old, new)): (usize, (&[u32], &[u32]))| {
        let rows = old.chunks(width).zip(new.chunks(width)).filter_map(of_row);
        let columns = rows.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))?;
        Some([columns, band * BAND_ROWS..band * BAND_ROWS + new.len() / width])
    };
    old.chunks(BAND_ROWS * width).zip(new.chunks(BAND_ROWS * width)).enumerate().filter_map(of_band).collect()
}

impl Screen {
    pub fn of(window: &Rc<Window>) -> Outcome<Screen> {
        let screen = |surface| Screen { surface, shown: Vec::new(), width: 0 };
        #[cfg(target_os = "linux")]
        if let Some(id) = x::id_of(window) {
            return Ok(screen(Surface::X(Box::new(x::Surface::of(id)?))));
        }
        Ok(screen(Surface::Other(softbuffer::Surface::new(
            &softbuffer::Context::new(window.clone())?,
            window.clone(),
        )?)))
    }

    pub fn forget(&mut self) {
        self.shown.clear();
    }

    /// Each pixel is `0x00rrggbb`.
    pub fn show(&mut self, pixels: &[u32], size: [usize; 2]) -> Outcome {
        let [Some(width), Some(height)] = size.map(|side| NonZeroU32::new(side as u32)) else { return Ok(()) };
        if std::mem::replace(&mut self.width, size[0]) != size[0] {
            self.forget();
        }
        let changes = changes(&self.shown, pixels, self.width);
        match &mut self.surface {
            _ if changes.is_empty() => return Ok(()),
            #[cfg(target_os = "linux")]
            Surface::X(surface) => surface.put(pixels, self.width, changes)?,
            Surface::Other(surface) => {
                surface.resize(width, height)?;
                let mut buffer = surface.buffer_mut()?;
                buffer.copy_from_slice(pixels);
                buffer.present()?;
            }
        }
        pixels.clone_into(&mut self.shown);
        Ok(())
    }
}

#[cfg(target_os = "linux")]
mod x {
    use egui_winit::winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
    use x11rb::connection::Connection;
    use x11rb::image::{BitsPerPixel, ColorComponent, Image, ImageOrder, PixelLayout, ScanlinePad};
    use x11rb::protocol::xproto::{ConnectionExt, CreateGCAux};
    use x11rb::rust_connection::RustConnection;

    use super::{Outcome, Range, Window};

    pub struct Surface {
        connection: RustConnection,
        window: u32,
        pen: u32,
        /// Ours and the window's, which has 16 bits under some VNC servers.
        layouts: [PixelLayout; 2],
    }

    pub fn id_of(window: &Window) -> Option<u32> {
        match window.window_handle().ok()?.as_raw() {
            RawWindowHandle::Xlib(handle) => handle.window.try_into().ok(),
            _ => None,
        }
    }

    impl Surface {
        pub fn of(window: u32) -> Outcome<Surface> {
            let (connection, _) = x11rb::connect(None)?;
            let (pen, visual) = (connection.generate_id()?, connection.get_window_attributes(window)?.reply()?.visual);
            connection.create_gc(pen, window, &CreateGCAux::new())?.check()?;
            let depths = connection.setup().roots.iter().flat_map(|screen| &screen.allowed_depths);
            let kind = depths.flat_map(|depth| &depth.visuals).find(|own| own.visual_id == visual);
            let layout = kind.and_then(|kind| PixelLayout::from_visual_type(*kind).ok());
            let [red, green, blue] = [16, 8, 0].map(|shift| ColorComponent::new(8, shift));
            let layouts = [PixelLayout::new(red?, green?, blue?), layout.ok_or("the display has no true colours")?];
            Ok(Surface { connection, window, pen, layouts })
        }

        pub fn put(&self, pixels: &[u32], width: usize, parts: Vec<[Range<usize>; 2]>) -> Outcome {
            let order = if cfg!(target_endian = "little") { ImageOrder::LsbFirst } else { ImageOrder::MsbFirst };
            for [columns, rows] in parts {
                let part = Vec::from_iter(rows.clone().map(|row| &pixels[row * width..][columns.clone()])).concat();
                let (bytes, [across, down]) =
                    (bytemuck::cast_slice(&part).into(), [&columns, &rows].map(|own| own.len() as u16));
                let image = Image::new(across, down, ScanlinePad::Pad32, 24, BitsPerPixel::B32, order, bytes)?;
                let image = image.reencode(self.layouts[0], self.layouts[1], self.connection.setup())?;
                let requests =
                    image.put(&self.connection, self.window, self.pen, columns.start as i16, rows.start as i16)?;
                requests.into_iter().for_each(|request| request.ignore_error());
            }
            // Waiting for the server keeps frames from piling up on a slow link.
            self.connection.get_input_focus()?.reply()?;
            Ok(())
        }
    }
}

#[test]
fn only_what_has_changed_is_sent() {
    let (old, mut new) = (vec![0; 10 * 70], vec![0; 10 * 70]);
    assert!(changes(&old, &new, 10).is_empty());
    [23, 317, 699].into_iter().for_each(|at| new[at] = 1);
    assert_eq!(changes(&old, &new, 10), [[3..8, 0..32], [9..10, 64..70]]);
    assert_eq!(changes(&[], &new, 10), [[0..10, 0..70]]);
}
