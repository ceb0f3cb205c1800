def dim(image, level):
    return image // int(level)
