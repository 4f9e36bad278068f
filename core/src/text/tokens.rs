//! Token estimates without a tokenizer. The meter scales them to what the provider reports.

/// Providers scale images down to about this many tokens.
pub const IMAGE: u32 = 1200;
/// The role and delimiters around a message or a call.
pub const FRAME: u32 = 4;

const LOWER: u8 = 0;
const UPPER: u8 = 1;
const DIGIT: u8 = 2;
const SPACE: u8 = 3;
const NEWLINE: u8 = 4;
const MARK: u8 = 5;
const TWO_BYTES: u8 = 6;
const THREE_BYTES: u8 = 7;
const FOUR_BYTES: u8 = 8;
const CONTINUATION: u8 = 9;

const CLASS: [u8; 256] = {
    let mut table = [MARK; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = match byte as u8 {
            b'a'..=b'z' => LOWER,
            b'A'..=b'Z' => UPPER,
            b'0'..=b'9' => DIGIT,
            b' ' | b'\t' | b'\r' => SPACE,
            b'\n' => NEWLINE,
            0x80..=0xBF => CONTINUATION,
            0xC0..=0xDF => TWO_BYTES,
            0xE0..=0xEF => THREE_BYTES,
            0xF0..=0xFF => FOUR_BYTES,
            _ => MARK,
        };
        byte += 1;
    }
    table
};

/// Hundredths of a token for a byte (column) after another (row). Tokenizers split where the class changes.
const WEIGHT: [[u8; 10]; 10] = [
    [3, 110, 120, 0, 90, 65, 85, 80, 180, 0],
    [10, 25, 120, 0, 90, 65, 45, 80, 180, 0],
    [110, 110, 30, 0, 90, 90, 100, 100, 180, 0],
    [90, 95, 190, 12, 10, 100, 90, 100, 180, 0],
    [100, 100, 100, 50, 6, 100, 100, 100, 180, 0],
    [65, 75, 100, 0, 10, 18, 80, 80, 180, 0],
    [0; 10],
    [0; 10],
    [0; 10],
    [70, 80, 100, 0, 60, 80, 19, 75, 180, 0],
];

pub fn estimate(text: &str) -> u32 {
    let mut before = NEWLINE;
    let mut hundredths = 0u64;
    for byte in text.bytes() {
        let class = CLASS[usize::from(byte)];
        hundredths += u64::from(WEIGHT[usize::from(before)][usize::from(class)]);
        before = class;
    }
    if !text.is_ascii() {
        hundredths += RARE_EXTRA * text.chars().filter(|&c| is_rare(c)).count() as u64;
    }
    hundredths.div_ceil(100) as u32
}

/// Stands for a text of which only the size is known.
pub fn filler(tokens: u32) -> String {
    " word".repeat(tokens as usize)
}

/// Hundredths of a token that a character of a rare script takes more than one of a common script.
const RARE_EXTRA: u64 = 140;

/// Tokenizers have few words of these scripts, such as Amharic, Tibetan and Lao, and spell them out byte by byte.
fn is_rare(c: char) -> bool {
    matches!(u32::from(c), 0x700..=0x8ff | 0xe80..=0xfff | 0x1100..=0x177f | 0x1800..=0x1dff | 0x2c00..=0x2dff
        | 0x3400..=0x4dbf | 0xa000..=0xabff | 0xe000..=0xf8ff | 0x10000..=0x1efff | 0x20000..)
}
