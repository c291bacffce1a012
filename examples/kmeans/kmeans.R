#' # K-means clustering
#' Standardize the four columns of `USArrests`.
arrests <- scale(USArrests)

#' ## (a) Within-cluster variation
#' After `set.seed(2)`, run `kmeans()` with 6 clusters and 3 starts. Send the total within-cluster
#' sum of squares.
set.seed(2)
clusters <- kmeans(arrests, centers = 6, nstart = 3)
# answer: a
clusters$tot.withinss

#' ## (b) Cluster sizes
#' Send the sizes, from the smallest to the largest. This is a checkpoint, worth no points.
# answer: b, points: 0
sort(clusters$size)

#' ## (c) Variation explained
#' What fraction of the total sum of squares lies between the clusters?
# answer: c
clusters$betweenss / clusters$totss
