//! One column of one row group, decoded.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use parquet::basic::{Compression, Type};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96, Int96Type,
};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::column::{Column, Meaning};
use super::dictionary::Encoded;
use crate::data::read::arrays::check_values;
use crate::data::{Array, Element, decimal};

/// Rows that are decoded at a time, so that they stay in the cache.
const BATCH: usize = 4096;

pub struct Chunk {
    /// A null is 0, or any text.
    pub values: Values,
    pub scale: u32,
    pub nulls: Vec<usize>,
    pub unit: Option<&'static str>,
}

pub enum Values {
    Array(Array),
    /// Of a type that an `i64` may not hold.
    Huge(Vec<i128>),
    Text {
        text: Vec<u8>,
        ends: Vec<usize>,
        /// Which of them each row has; if there are none, the rows have one each.
        entries: Vec<u32>,
    },
}

impl Values {
    /// Finite numbers of up to 64 bits, and the scale that they then have.
    pub fn into_numbers(self, scale: u32) -> Result<(Array, u32)> {
        let all = match self {
            Self::Array(array) => return check_values(&array).map(|()| (array, scale)),
            Self::Text { .. } => bail!("it holds text; cast it to a number, or choose another"),
            Self::Huge(all) => all,
        };
        // Wide decimals often have places that no value uses.
        let mut spare = scale;
        for digits in &all {
            while spare > 0 && digits % 10i128.pow(spare) != 0 {
                spare -= 1;
            }
        }
        let factor = 10i128.pow(spare);
        let narrow = |(row, &digits): (usize, &i128)| {
            i64::try_from(if spare == 0 { digits } else { digits / factor }).ok().with_context(
                || {
                    let value = decimal::spell(digits, scale);
                    format!("row {row}: {value} does not fit a signed 64 bits; round or scale it")
                },
            )
        };
        let all: Vec<_> = all.iter().enumerate().map(narrow).collect::<Result<_>>()?;
        Ok((Array::from_slice(&all), scale - spare))
    }
}

/// The chunk, and how many values each of its rows has.
pub fn read(path: &Path, group: &RowGroupMetaData, column: &Column) -> Result<(Chunk, usize)> {
    let (mut reader, from) = (Reader { nulls: Vec::new(), width: 1 }, open(path, group, column)?);
    let values = match (column.descriptor.physical_type(), column.meaning) {
        (Type::BOOLEAN, _) => reader.array::<BoolType, _>(from, |&flag| i32::from(flag)),
        (Type::INT32, Meaning::Unsigned) => {
            reader.array::<Int32Type, _>(from, |it| it.cast_unsigned())
        }
        (Type::INT32, _) => reader.array::<Int32Type, _>(from, |&value| value),
        (Type::INT64, Meaning::Unsigned) => {
            reader.array::<Int64Type, _>(from, |it| it.cast_unsigned())
        }
        (Type::INT64, _) => reader.array::<Int64Type, _>(from, |&value| value),
        (Type::INT96, _) => reader.all::<Int96Type, _>(from, nanoseconds).map(Values::Huge),
        (Type::FLOAT, _) => reader.array::<FloatType, _>(from, |&value| value),
        (Type::DOUBLE, _) => reader.array::<DoubleType, _>(from, |&value| value),
        (Type::BYTE_ARRAY, _) => reader.bytes::<ByteArrayType>(from, column.meaning),
        (Type::FIXED_LEN_BYTE_ARRAY, _) => {
            reader.bytes::<FixedLenByteArrayType>(from, column.meaning)
        }
    }?;
    let scale = if let Meaning::Decimal(scale) = column.meaning { scale } else { 0 };
    Ok((Chunk { values, scale, nulls: reader.nulls, unit: column.unit }, reader.width))
}

/// The library's own conversion wraps beyond the year 2262.
fn nanoseconds(time: &Int96) -> i128 {
    const JULIAN_DAY_OF_1970: i128 = 2_440_588;
    let [low, high, day] = [0, 1, 2].map(|word| i128::from(time.data()[word]));
    (day - JULIAN_DAY_OF_1970) * 86_400_000_000_000 + (high << 32 | low)
}

/// Big-endian two's complement, of any length.
fn signed(bytes: &[u8]) -> i128 {
    let sign = bytes.first().map_or(0, |first| first.cast_signed() >> 7);
    bytes.iter().fold(sign.into(), |value: i128, &byte| value << 8 | i128::from(byte))
}

fn open(path: &Path, group: &RowGroupMetaData, column: &Column) -> Result<Encoded> {
    use Compression::*;
    let (chunk, rows) = (group.column(column.leaf), group.num_rows() as usize);
    if !matches!(chunk.compression(), UNCOMPRESSED | SNAPPY | GZIP(_) | ZSTD(_)) {
        let name = chunk.compression().to_string();
        let name = name.split('(').next().unwrap_or_default();
        bail!("{name} compression is not supported; save it with Snappy, zstd or gzip");
    }
    // Threads that shared a file would share its position.
    let pages = SerializedPageReader::new(Arc::new(File::open(path)?), chunk, rows, None)?;
    Ok(Encoded { descriptor: column.descriptor.clone(), pages: Box::new(pages), rows })
}

/// What decoding finds besides the values.
struct Reader {
    nulls: Vec<usize>,
    width: usize,
}

impl Reader {
    fn array<P: DataType, T: Element + Default>(
        &mut self,
        from: Encoded,
        convert: impl FnMut(&P::T) -> T,
    ) -> Result<Values> {
        Ok(Values::Array(Array::from_slice(&self.all::<P, T>(from, convert)?)))
    }

    fn bytes<P: DataType<T: AsRef<[u8]>>>(
        &mut self,
        from: Encoded,
        meaning: Meaning,
    ) -> Result<Values> {
        if let Meaning::Decimal(_) = meaning {
            return self.all::<P, _>(from, |bytes| signed(bytes.as_ref())).map(Values::Huge);
        }
        if meaning == Meaning::Half {
            let bits = |bytes: &[u8]| u16::from_le_bytes([bytes[0], bytes[1]]);
            return self.array::<P, _>(from, |it| half::f16::from_bits(bits(it.as_ref())).to_f32());
        }
        ensure!(from.descriptor.max_rep_level() == 0, "a list of text is not supported");
        let ((from, numbers), mut text) = (from.split_dictionary()?, Vec::new());
        let mut ends = self.all::<P, usize>(from, |bytes| {
            if meaning == Meaning::Uuid
                && let Ok(uuid) = uuid::Uuid::from_slice(bytes.as_ref())
            {
                text.extend_from_slice(uuid.to_string().as_bytes());
            } else {
                text.extend_from_slice(bytes.as_ref());
            }
            text.len()
        })?;
        for &row in self.nulls.iter().filter(|&&row| row > 0) {
            ends[row] = ends[row - 1];
        }
        let entries = numbers.map(|from| self.all::<Int32Type, _>(from, |it| it.cast_unsigned()));
        Ok(Values::Text { text, ends, entries: entries.transpose()?.unwrap_or_default() })
    }

    /// Every value, with the default for a null.
    fn all<P: DataType, T: Default>(
        &mut self,
        from: Encoded,
        mut convert: impl FnMut(&P::T) -> T,
    ) -> Result<Vec<T>> {
        let Encoded { descriptor, pages, rows } = from;
        let mut reader = ColumnReaderImpl::<P>::new(descriptor.clone(), pages);
        let (mut levels, mut repeats, mut values) = (Vec::new(), Vec::new(), Vec::new());
        // A damaged file can claim any number of rows.
        let (mut all, mut rows_read) = (Vec::with_capacity(rows.min(1 << 24)), 0);
        loop {
            let (batch, _, cells) =
                reader.read_records(BATCH, Some(&mut levels), Some(&mut repeats), &mut values)?;
            if cells == 0 {
                break;
            }
            rows_read += batch;
            if values.len() == cells {
                all.extend(values.iter().map(&mut convert));
            } else {
                let mut present = values.iter();
                for &level in &levels {
                    let value = (level == descriptor.max_def_level()).then(|| present.next());
                    if value.is_none() {
                        self.nulls.push(all.len());
                    }
                    all.push(value.flatten().map(&mut convert).unwrap_or_default());
                }
            }
            levels.clear();
            values.clear();
        }
        ensure!(rows_read == rows, "the data is damaged: it has {rows_read} rows, not {rows}");
        self.measure_lists(&repeats)?;
        Ok(all)
    }

    /// A list's first value has a repetition level of 0. A column of no lists has no levels.
    fn measure_lists(&mut self, repeats: &[i16]) -> Result<()> {
        for (row, list) in repeats.chunk_by(|_, &next| next > 0).enumerate() {
            let (found, first) = (list.len(), self.width);
            ensure!(
                row == 0 || found == first,
                "rows 0 and {row} have lists of different lengths; vectors must be alike, not null"
            );
            self.width = found;
        }
        Ok(())
    }
}
