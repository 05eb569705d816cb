//! Statistics and verdicts. Nothing here touches a device, a database or a clock.
