#include "sys/memory/blocks.h"

#include "sys/idset.h"
#include "sys/kfile.h"

#define NODES "/sys/devices/system/node/node"

double blocks_size_bytes(const char *root)
{
	/* It is in hex, without a prefix. */
	auto_free char *text = kfile_read(root, "/sys/devices/system/memory/block_size_bytes");
	uint64_t bytes = strtoull(text ?: "", NULL, 16);

	return bytes ? (double)bytes : NAN;
}

int blocks_node_of_address(const char *root, double address)
{
	double block = floor(address / blocks_size_bytes(root));
	auto_words struct words links = { 0 };
	long node;

	if (!isnan(block))
		kfile_glob(&links, root, NODES "[0-9]*/memory%.0f", block);
	node = links.count == 1 ? strtol(links.items[0] + strlen(NODES), NULL, 10) : -1;
	return node < IDSET_NODE_LIMIT ? (int)node : -1;
}
