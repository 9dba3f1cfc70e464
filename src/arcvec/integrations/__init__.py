"""Ways into arcvec from other libraries, and out to them."""
