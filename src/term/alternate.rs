//! The alternate screen, whose last picture becomes output if no program ever leaves it.

use super::cleaner::Cleaner;
use super::parser::Token;
use super::{Newline, Size};

/// A screen with no history: what scrolls off or is cleared is gone.
#[derive(Clone)]
pub struct AlternateScreen {
    cleaner: Cleaner,
    /// Whether text was drawn since this was last cleared.
    pub has_drawn: bool,
    has_dropped: bool,
}

impl AlternateScreen {
    pub fn new(size: Size, newline: Newline) -> Self {
        Self { cleaner: Cleaner::new(size, newline), has_drawn: false, has_dropped: false }
    }

    /// Takes any token but those that switch screens.
    #[inline(never)]
    pub fn accept(&mut self, token: Token<'_>) {
        self.has_drawn |= matches!(token, Token::Text(text) if is_visible(text));
        self.cleaner.accept(token, &mut dropping(&mut self.has_dropped));
    }

    pub fn resize(&mut self, size: Size) {
        self.cleaner.resize(size, &mut dropping(&mut self.has_dropped));
    }

    /// What the screen shows now, and whether anything else was drawn on it.
    pub fn into_last_picture(mut self) -> (Vec<u8>, bool) {
        self.cleaner.settle(&mut dropping(&mut self.has_dropped));
        let mut picture = Vec::new();
        self.cleaner.finish(&mut |text| picture.extend_from_slice(text));
        // Programs start wherever they like on the screen.
        let blank_rows = picture.iter().take_while(|&&byte| byte == b'\n').count();
        let losses = self.cleaner.take_losses();
        (picture.split_off(blank_rows), self.has_dropped || losses.redrawn || losses.control_strings)
    }
}

fn dropping(has_dropped: &mut bool) -> impl FnMut(&[u8]) {
    |text| *has_dropped = *has_dropped || is_visible(text)
}

fn is_visible(text: &[u8]) -> bool {
    text.iter().any(|&byte| byte > b' ')
}
