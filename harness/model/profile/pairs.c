#include "model/profile/pairs.h"

#include "sys/idset.h"

/* A key's value: a keyword, or else a list of nodes. */
struct choice {
	const char *word;
	hwloc_bitmap_t nodes;
};

static void choice_free(struct choice *choice)
{
	hwloc_bitmap_free(choice->nodes);
}

static int read_choice(const struct node_pairs *all, const struct settings *workload, bool of_cpus,
                       struct choice *choice, struct error *err)
{
	const char *key = of_cpus ? "cpu_node" : "memory_node",
		   *keywords = of_cpus ? "all, local" : "all, fast, slow";
	const struct setting *given = settings_find(workload, "", key);
	auto_bitmap hwloc_bitmap_t present = idset_new();
	auto_words struct words words = { 0 };
	auto_free char *list = NULL;

	*choice = (struct choice){ given ? given->value : "all", idset_new() };
	words_split(&words, keywords, ',');
	if (words_contain(&words, choice->word))
		return 0;
	for (size_t i = 0; i < all->count; i++)
		idset_add(present, of_cpus ? all->items[i].cpu : all->items[i].memory);
	if (idset_parse(choice->nodes, choice->word) && !hwloc_bitmap_iszero(choice->nodes) &&
	    (!all->count || hwloc_bitmap_isincluded(choice->nodes, present)))
		return 0;
	list = idset_text(present);
	(void)fail_input(err, "%s: '%.60s' is not a valid choice", key, choice->word);
	(void)with_remedy(err, "use %s, or nodes %s%s", keywords, *list ? "from " : "such as 0-1",
	                  list);
	return settings_blame(workload, key, err);
}

static bool takes(const struct choice *choice, int node, const char *kind)
{
	return idset_has(choice->nodes, node) || text_equal_nocase(choice->word, "all") ||
	       text_equal_nocase(choice->word, kind);
}

int pairs_choose(const struct node_pairs *all, enum pairing pairing,
                 const struct settings *workload, struct node_pairs *chosen, struct error *err)
{
	CLEANUP(choice_free) struct choice cpus = { 0 };
	CLEANUP(choice_free) struct choice memory = { 0 };

	if (pairing == PAIRING_NONE)
		return 0;
	TRY(read_choice(all, workload, true, &cpus, err));
	TRY(read_choice(all, workload, false, &memory, err));
	for (size_t i = 0; i < all->count; i++) {
		struct node_pair pair = all->items[i];

		if (takes(&cpus, pair.cpu, pair.is_local ? "local" : "remote") &&
		    takes(&memory, pair.memory, pair.is_slow ? "slow" : "fast") &&
		    (pairing != PAIRING_DISTINCT || pair.cpu != pair.memory))
			*APPEND(chosen->items, chosen->count) = pair;
	}
	return 0;
}

void pairs_free(struct node_pairs *pairs)
{
	free(pairs->items);
	*pairs = (struct node_pairs){ 0 };
}
