title: One hundred values with two modes
credit: Project data from a university simulation course
