//! `read` of images and of other files that are not text.

use std::io::Cursor;

use base64::Engine;
use image::{DynamicImage, ImageFormat, RgbImage};
use serde_json::json;

use super::with_memory;
use crate::mcp_client::Client;
use crate::support::World;

/// Red on the left, and blue on the right.
fn picture(width: u32, height: u32, format: ImageFormat) -> Vec<u8> {
    let pixels = RgbImage::from_fn(width, height, |x, _| {
        if x < width / 2 { [255, 0, 0] } else { [0, 0, 255] }.into()
    });
    encoded(&pixels, format)
}

fn encoded(pixels: &RgbImage, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    pixels.write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// The text and the data of a result, whose type must be that of the data.
fn over_mcp(client: &mut Client, path: &str) -> (String, Vec<u8>) {
    let result = client.ask("tools/call", json!({ "name": "read", "arguments": { "path": path } }));
    let [text, image] = [0, 1].map(|index| &result["content"][index]);
    assert_eq!(image["type"], "image", "{text}");
    let data =
        base64::engine::general_purpose::STANDARD.decode(image["data"].as_str().unwrap()).unwrap();
    assert_eq!(image["mimeType"], image::guess_format(&data).unwrap().to_mime_type());
    (text["text"].as_str().unwrap().to_owned(), data)
}

#[test]
fn each_format_is_described_and_over_mcp_sent_whatever_its_name() {
    let world = World::new();
    let (mut daemon, socket) = world.daemon(&[]);
    let mut clients =
        [&[][..], &["--socket", &socket]].map(|route| Client::start(&world, "pi", route));
    for (format, kind) in [
        (ImageFormat::Png, "PNG"),
        (ImageFormat::Jpeg, "JPEG"),
        (ImageFormat::Gif, "GIF"),
        (ImageFormat::WebP, "WebP"),
    ] {
        let file = picture(30, 20, format);
        world.write("f.txt", &file);
        world
            .tailcap(&["read", "f.txt"])
            .says(0, &format!("[f.txt is a {kind} image of 30x20 pixels ("));
        clients.iter_mut().for_each(|client| assert_eq!(over_mcp(client, "f.txt").1, file));
    }
    world.write("text.png", "GIF89a is a format\n");
    world.tailcap(&["read", "text.png"]).is(0, "GIF89a is a format\n");
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
}

#[test]
fn a_wide_or_heavy_image_is_made_smaller() {
    let world = World::new();
    let mut client = Client::start(&world, "any", &[]);
    world.write("wide", picture(4000, 10, ImageFormat::Png));
    let (text, data) = over_mcp(&mut client, "wide");
    let shown = image::load_from_memory(&data).map(DynamicImage::into_rgb8).unwrap();
    assert!(text.contains("4000x10") && text.contains("scaled down to 2000x5"), "{text}");
    assert_eq!(
        (shown.dimensions(), shown[(9, 2)].0, shown[(1990, 2)].0),
        ((2000, 5), [255, 0, 0], [0, 0, 255])
    );

    world.write("heavy", [picture(40, 40, ImageFormat::Png), vec![0; 6 << 20]].concat());
    let (text, data) = over_mcp(&mut client, "heavy");
    assert!(text.contains("compressed to fit") && data.len() < 10_000, "{text}");
}

#[test]
fn a_bomb_or_a_broken_image_is_refused() {
    let world = World::new();
    let mut jpeg = picture(16, 16, ImageFormat::Jpeg);
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame + 5..frame + 9].fill(0xf0);
    let mut gif = picture(16, 16, ImageFormat::Gif);
    gif[6..10].fill(0xf0);
    for bomb in [jpeg, gif] {
        world.write("bomb", bomb);
        with_memory(&world, 40, "read bomb").fails(2, "over the limit of 256MB");
    }
    let png = picture(300, 300, ImageFormat::Png);
    world.write("cut", &png[..png.len() / 2]);
    let error = Client::start(&world, "any", &[]).call("read", json!({ "path": "cut" }), true);
    assert!(error.contains("cannot be decoded"), "{error}");
}

#[test]
fn a_pdf_is_named_with_the_way_to_its_text() {
    let world = World::new();
    world.write("my paper", "%PDF-1.7\n1 0 obj\n");
    world
        .tailcap(&["read", "my paper"])
        .fails(2, "PDF document")
        .fails(2, "pdftotext -layout ./'my paper' -");
}
