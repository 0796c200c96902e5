//! `read` of an image: its type and size, and on request its data in a size that a model takes.

use std::io::{Cursor, Read};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::metadata::Orientation;
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult, RgbImage,
    imageops,
};

use super::Failure;
use super::error::{FileError, cannot_read};
use super::reply::{ImageFile, Naming};
use super::text_file::TextFile;
use crate::output::{Context, Image, Limits, Reply};
use crate::text::{quote, size};

const LONGEST_SIDE: u32 = 2000;
/// In base64 this stays under the 5MB that model providers take, and fits a message on the socket.
const MOST_SENT: usize = 5 << 19;
const LARGEST_FILE: u64 = 64 << 20;
/// The most that the pixels may take. It is checked against the header, before any are decoded.
const MOST_DECODED: u64 = 256 << 20;
const JPEG_QUALITY: u8 = 85;

/// The format of a file that begins with `start`, if it is one that models take.
pub fn format_of(start: &[u8]) -> Option<ImageFormat> {
    let format = image::guess_format(start).ok().filter(ImageFormat::reading_enabled)?;
    // A text can begin with "GIF89a".
    memchr::memchr(0, start).map(|_| format)
}

pub fn read(
    path: &Path,
    mut file: TextFile,
    format: ImageFormat,
    wants_data: bool,
    naming: &Naming,
    limits: &Limits,
) -> Result<Reply, Failure> {
    let name = quote(path);
    let kind = format!("{format:?}").to_uppercase().replace("WEBP", "WebP");
    let too_large = |what: String, limit| {
        let limit = size::exact(limit);
        Failure::from(FileError::ImageTooLarge {
            name: name.to_string(),
            kind: kind.to_string(),
            what,
            limit,
        })
    };
    if file.size > LARGEST_FILE {
        return Err(too_large(format!("of {}, which is", size::rounded(file.size)), LARGEST_FILE));
    }
    let mut bytes = file.start.to_vec();
    file.rest
        .by_ref()
        .take(LARGEST_FILE)
        .read_to_end(&mut bytes)
        .map_err(|error| cannot_read(path, &error))?;
    let refusal = |error: ImageError| match error {
        ImageError::Limits(_) => too_large("whose pixels are".to_owned(), MOST_DECODED),
        ImageError::Decoding(_)
        | ImageError::Encoding(_)
        | ImageError::Parameter(_)
        | ImageError::Unsupported(_)
        | ImageError::IoError(_) => Failure::from(FileError::BrokenImage {
            name: name.to_string(),
            kind: kind.to_string(),
            error,
        }),
    };
    let mut decoder = bounded_decoder(&bytes, format).map_err(refusal)?;
    let (width, height) = decoder.dimensions();
    if decoder.total_bytes() > MOST_DECODED {
        return Err(too_large(format!("whose {width}x{height} pixels are"), MOST_DECODED));
    }
    let mut image =
        Image { mime_type: format.to_mime_type().to_owned(), width, height, data: None };
    let mut shown = None;
    if wants_data {
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        // Even one that is sent as it is gets decoded: a broken image makes a provider refuse every
        // later request.
        let pixels = DynamicImage::from_decoder(decoder).map_err(refusal)?;
        if width.max(height) <= LONGEST_SIDE && bytes.len() <= MOST_SENT {
            image.data = Some(STANDARD.encode(&bytes));
        } else {
            let (data, format, size) = shrunk(pixels, orientation, format).map_err(refusal)?;
            image.data = Some(STANDARD.encode(data));
            image.mime_type = format.to_mime_type().to_owned();
            shown = Some(size);
        }
    }
    let described = ImageFile { image, path, naming, format: kind, bytes: file.size, shown };
    Ok(Reply::fit(&described, limits, &Context::of_status(0)))
}

/// Scales and compresses an image until it fits. Returns its bytes, their format and its size.
fn shrunk(
    mut pixels: DynamicImage,
    orientation: Orientation,
    format: ImageFormat,
) -> ImageResult<(Vec<u8>, ImageFormat, (u32, u32))> {
    pixels = scaled(pixels, LONGEST_SIDE);
    // The new file has no Exif data to say which way is up.
    pixels.apply_orientation(orientation);
    // PNG keeps the text in a screenshot sharp.
    if format != ImageFormat::Jpeg {
        let mut png = Vec::new();
        pixels.write_with_encoder(PngEncoder::new(&mut png))?;
        if png.len() <= MOST_SENT {
            return Ok((png, ImageFormat::Png, (pixels.width(), pixels.height())));
        }
    }
    let mut pixels = on_white(pixels);
    loop {
        let mut jpeg = Vec::new();
        JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY).encode_image(&pixels)?;
        if jpeg.len() <= MOST_SENT {
            return Ok((jpeg, ImageFormat::Jpeg, pixels.dimensions()));
        }
        let side = pixels.width().max(pixels.height()) * 3 / 4;
        pixels = scaled(pixels.into(), side).into_rgb8();
    }
}

fn scaled(pixels: DynamicImage, longest_side: u32) -> DynamicImage {
    let longest = u64::from(pixels.width().max(pixels.height()));
    if longest <= u64::from(longest_side) {
        return pixels;
    }
    let side = |side: u32| {
        ((u64::from(side) * u64::from(longest_side) + longest / 2) / longest).max(1) as u32
    };
    let width = side(pixels.width());
    let height = side(pixels.height());
    // The image crate is barely optimised, to keep the build quick. These calls are generic, so
    // they are compiled here.
    match (pixels.as_rgb8(), pixels.as_rgba8()) {
        (Some(rgb), _) => imageops::thumbnail(rgb, width, height).into(),
        (_, Some(rgba)) => imageops::thumbnail(rgba, width, height).into(),
        (None, None) => pixels.thumbnail_exact(width, height),
    }
}

/// JPEG has no transparency, and what is transparent is often black underneath.
fn on_white(pixels: DynamicImage) -> RgbImage {
    if !pixels.has_alpha() {
        return pixels.into_rgb8();
    }
    let rgba = pixels.into_rgba8();
    RgbImage::from_fn(rgba.width(), rgba.height(), |x, y| {
        let [red, green, blue, alpha] = rgba.get_pixel(x, y).0.map(u32::from);
        [red, green, blue]
            .map(|channel| ((channel * alpha + 255 * (255 - alpha)) / 255) as u8)
            .into()
    })
}

fn bounded_decoder(bytes: &[u8], format: ImageFormat) -> Result<impl ImageDecoder, ImageError> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut allowed = image::Limits::default();
    allowed.max_alloc = Some(MOST_DECODED);
    reader.limits(allowed);
    reader.into_decoder()
}
