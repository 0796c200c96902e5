//! What the fuzz targets assert.
