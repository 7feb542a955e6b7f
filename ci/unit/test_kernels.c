#include "ci/unit/kernels_hash.h"
#include "ci/unit/support.h"

/* The AVX-512 kernels' source, in whatever instructions any CPU has. */
#define KERNELS kernels_sixteen_lanes
#define LANES 16
#define TARGET
#include "workloads/embedding/kernels_template.h"

static void assert_same_as_portable(enum isa isa)
{
	struct error err;

	if (isa_choose(&isa, &err) < 0) {
		print_message("%s\n", err.what);
		skip();
	}
	assert_ptr_not_equal(kernels_for(isa), &kernels_portable);
	assert_int_equal(kernels_fingerprint(kernels_for(isa)),
	                 kernels_fingerprint(&kernels_portable));
}

TEST(avx2_gives_the_same_bits)
{
	assert_same_as_portable(ISA_AVX2);
}

TEST(avx512_gives_the_same_bits)
{
	assert_same_as_portable(ISA_AVX512);
}

TEST(sixteen_lanes_give_the_same_bits)
{
	assert_int_equal(kernels_fingerprint(&kernels_sixteen_lanes),
	                 kernels_fingerprint(&kernels_portable));
}

TEST(the_hash_sees_any_flipped_bit)
{
	const uint32_t keys[] = { 0x9e3779b1, 0x85ebca6b };
	const struct kernel_args args = { .hash_keys = keys };
	uint32_t clean = kernels_portable.hash(&args, (float[]){ 1.5f, -3 }, 2);

	for (unsigned int bit = 0; bit < 64; bit++) {
		float values[] = { 1.5f, -3 };

		((unsigned char *)values)[bit / 8] ^= (unsigned char)(1U << bit % 8);
		assert_int_not_equal(kernels_portable.hash(&args, values, 2), clean);
	}
	assert_int_not_equal(kernels_portable.hash(&args, (float[]){ -1.5f, 3 }, 2), clean);
	assert_int_not_equal(kernels_portable.hash(&args, (float[]){ -3, 1.5f }, 2), clean);
}

RUN_TESTS(cmocka_unit_test(avx2_gives_the_same_bits), cmocka_unit_test(avx512_gives_the_same_bits),
          cmocka_unit_test(sixteen_lanes_give_the_same_bits),
          cmocka_unit_test(the_hash_sees_any_flipped_bit))
