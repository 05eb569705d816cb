//! Readers of users' files.
