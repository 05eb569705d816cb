//! Pages, plots and JSON.
