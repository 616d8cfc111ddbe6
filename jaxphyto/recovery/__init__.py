"""Constants of a growth law, with intervals and a test of whether the data pin them down."""
