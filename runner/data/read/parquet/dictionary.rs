//! Dictionary-encoded text as two columns: its distinct entries, and each row's number among them.
//!
//! The library only gives each row's text, which would then be copied and hashed again.

use std::sync::Arc;

use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::Result;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor, Type};

/// Pages, with all that it takes to decode them.
pub struct Encoded {
    pub descriptor: ColumnDescPtr,
    pub pages: Box<dyn PageReader>,
    pub rows: usize,
}

impl Encoded {
    /// The column as its entries and their numbers; or as it is, if some page has no numbers.
    pub fn split_dictionary(self) -> Result<(Self, Option<Self>)> {
        let Self { descriptor, pages, rows } = self;
        let mut pages = pages.collect::<Result<Vec<_>>>()?;
        let has_numbers = |page: &Page| {
            matches!(page.encoding(), Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY)
        };
        let (entries, count) = match &mut pages[..] {
            // An entry takes a byte at least, unless the file is damaged.
            [Page::DictionaryPage { buf, num_values, .. }, rest @ ..]
                if rest.iter().all(has_numbers) && *num_values as usize <= buf.len() =>
            {
                let numbers: Vec<u8> = (0..*num_values).flat_map(u32::to_le_bytes).collect();
                (std::mem::replace(buf, numbers.into()), *num_values)
            }
            _ => return Ok((Self::held(descriptor, pages, rows), None)),
        };
        let entries = Page::DataPage {
            buf: entries,
            num_values: count,
            encoding: Encoding::PLAIN,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let describe = |of_type, level| {
            Arc::new(ColumnDescriptor::new(of_type, level, 0, descriptor.path().clone()))
        };
        let integer = Type::primitive_type_builder(descriptor.name(), Physical::INT32).build()?;
        Ok((
            Self::held(describe(descriptor.self_type_ptr(), 0), vec![entries], count as usize),
            Some(Self::held(describe(integer.into(), descriptor.max_def_level()), pages, rows)),
        ))
    }

    fn held(descriptor: ColumnDescPtr, pages: Vec<Page>, rows: usize) -> Self {
        Self { descriptor, pages: Box::new(Held(pages.into_iter())), rows }
    }
}

/// Pages in memory, of a column that has no lists.
struct Held(std::vec::IntoIter<Page>);

impl Iterator for Held {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(Ok)
    }
}

impl PageReader for Held {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        Ok(self.0.next())
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        Ok(self.0.as_slice().first().map(|page| PageMetadata {
            num_rows: None,
            num_levels: Some(page.num_values() as usize),
            is_dict: page.is_dictionary_page(),
        }))
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.get_next_page().map(drop)
    }
}
