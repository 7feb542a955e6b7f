/* Memory blocks: the units, of 128 MiB to 2 GiB, in which the kernel adds memory to a node. */
#pragma once

/* NAN if the kernel does not say. */
double blocks_size_bytes(const char *root);
/* The node whose block has that physical address, or -1. The address may be NAN. */
int blocks_node_of_address(const char *root, double address);
