//! Text as the readers leave it: words of bytes above the space, and a line break after each document.

/// Whether a byte is part of a word.
#[inline(always)]
pub fn in_word(byte: u8) -> bool {
    byte > b' '
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !in_word(byte)).filter(|word| !word.is_empty())
}

pub fn documents(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}
