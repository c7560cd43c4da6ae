//! Maps and entity lists as people publish them.
