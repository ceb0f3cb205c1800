"""Grey image -> descriptors: HOG, spatial natural scene statistics (NSS), and NIQE."""
