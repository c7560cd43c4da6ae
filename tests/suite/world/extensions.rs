//! Entry points, movement and the extensions that need a world.
