//! Verdicts as text and as files.
