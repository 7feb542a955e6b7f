#include "workloads/streams/requests/conversations.h"

#include "base/alloc.h"
#include "base/random.h"

#define SCHEMA_OWNER struct conversations_spec
const struct schema conversations_spec_schema =
	SCHEMA(FIELD(seed), FIELD(open), FIELD(prompts), FIELD(prompt_blocks), FIELD(turns),
               FIELD(turn_blocks), FIELD(requests_per_s));
#undef SCHEMA_OWNER

struct conversation {
	uint64_t key, prompt;
	uint64_t blocks; /* 0 until its first turn */
};

struct conversations {
	struct request request;
	struct conversation *open;
	uint64_t draws;
};

static int open_conversations(struct stream *stream, struct error *err)
{
	const struct conversations_spec *spec = stream->spec;
	struct conversations *self = stream->state;

	self->request.ids = xcalloc(CONVERSATION_BLOCKS_MAX, sizeof(*self->request.ids));
	return alloc_array(&self->open, spec->open, "workload.conversations", err);
}

static uint64_t draw(const struct stream *stream)
{
	return random_at(random_mix(((const struct conversations_spec *)stream->spec)->seed),
	                 ((struct conversations *)stream->state)->draws++);
}

/* True once in `mean` times. */
static bool is_last(const struct stream *stream, double mean)
{
	return random_unit(draw(stream)) * mean < 1;
}

static int advance(struct stream *stream, UNUSED struct error *err)
{
	const struct conversations_spec *spec = stream->spec;
	struct conversations *self = stream->state;
	struct conversation *talk = &self->open[random_below(draw(stream), spec->open)];

	if (!talk->blocks) {
		talk->key = draw(stream);
		talk->prompt = random_below(draw(stream), spec->prompts);
		talk->blocks = spec->prompt_blocks;
	}
	do
		talk->blocks++;
	while (talk->blocks < CONVERSATION_BLOCKS_MAX && !is_last(stream, spec->turn_blocks));

	for (size_t i = 0; i < talk->blocks; i++)
		self->request.ids[i] = random_at(
			i < spec->prompt_blocks ? random_mix(talk->prompt + 1) : talk->key, i);
	stream->step_lookups = self->request.count = talk->blocks;
	stream->step_time_ns = (uint64_t)((double)stream->steps_read * 1e9 / spec->requests_per_s);
	if (talk->blocks == CONVERSATION_BLOCKS_MAX || is_last(stream, spec->turns))
		talk->blocks = 0;
	return 0;
}

static void close_conversations(struct stream *stream)
{
	struct conversations *self = stream->state;

	free(self->request.ids);
	free(self->open);
}

const struct stream_type conversations_stream = { sizeof(struct conversations), open_conversations,
	                                          advance, request_read, close_conversations };
