// SPDX-License-Identifier: GPL-3.0-or-later
/* The A64 decoder, on one instruction of each group. The encodings are llvm-mc's. */
#include <inttypes.h>

#include "libbase/buffer.h"
#include "libstack/arch/aarch64_decode.h"
#include "libstack/arch/aarch64_jit.h"
#include "tests/unit/support.h"

enum {
	ADDRESS = 0x1000
};

static void put_register(struct buffer *out, uint8_t number)
{
	if (number == NO_REGISTER)
		buffer_put_text(out, "?");
	else if (number == AARCH64_SP)
		buffer_put_text(out, "sp");
	else
		buffer_printf(out, "x%u", number);
}

static void put_effect(struct buffer *out, struct effect effect)
{
	static const char *const operators[] = {
		[EFFECT_SET] = "=",   [EFFECT_ADD] = "+=",   [EFFECT_SUBTRACT] = "-=",
		[EFFECT_LOAD] = "<-", [EFFECT_STORE] = "->",
	};
	put_register(out, effect.reg);
	buffer_put_text(out, operators[effect.kind]);
	if (effect.base != NO_REGISTER)
		put_register(out, effect.base);
	if (effect.offset || effect.base == NO_REGISTER)
		buffer_printf(out, "%+" PRId32, effect.offset);
}

/* Each word of the description is followed by a space. */
static void describe(uint32_t word, struct buffer *out)
{
	static const char *const flows[] = {
		[FLOW_NEXT] = "",
		[FLOW_PADDING] = "padding ",
		[FLOW_SYSTEM_CALL] = "syscall ",
		[FLOW_BRANCH] = "branch ",
		[FLOW_JUMP] = "jump ",
		[FLOW_INDIRECT_JUMP] = "indirect-jump ",
		[FLOW_EXTERNAL_JUMP] = "external-jump ",
		[FLOW_CALL] = "call ",
		[FLOW_INDIRECT_CALL] = "indirect-call ",
		[FLOW_RETURN] = "return ",
		[FLOW_TRAP] = "trap ",
	};
	struct instruction instruction = { 0 };
	if (!aarch64_decode(cursor_over(&word, sizeof(word)), (struct elf_vaddr){ ADDRESS },
			    &instruction)) {
		buffer_put_text(out, "invalid ");
		return;
	}

	assert_int_equal(instruction.size, sizeof(word));
	buffer_put_text(out, flows[instruction.flow]);
	if (instruction.target.value)
		buffer_printf(out, "%+d ", (int)instruction.target.value - ADDRESS);
	for (size_t i = 0; i < instruction.effect_count; i++) {
		put_effect(out, instruction.effects[i]);
		buffer_put_text(out, " ");
	}
	for (uint8_t number = 0; number <= (uint8_t)AARCH64_SP; number++) {
		if (instruction.clobbered & REGISTER_BIT(number)) {
			put_register(out, number);
			buffer_put_text(out, "! ");
		}
	}
}

static void each_group_has_its_effects(void **state)
{
	static const struct {
		uint32_t word;
		const char *assembly;
		const char *description;
	} cases[] = {
		{ 0xa9be7bfd, "stp x29, x30, [sp, #-32]!", "sp=sp-32 x29->sp x30->sp+8" },
		{ 0xa8c27bfd, "ldp x29, x30, [sp], #32", "x29<-sp x30<-sp+8 sp=sp+32" },
		{ 0xa9410400, "ldp x0, x1, [x0, #16]", "x1<-x0+24 x0<-x0+16" },
		{ 0x6dbf27e8, "stp d8, d9, [sp, #-16]!", "sp=sp-16 ?->sp ?->sp+8" },
		{ 0xacc207e0, "ldp q0, q1, [sp], #64", "sp=sp+64" },
		{ 0x29400861, "ldp w1, w2, [x3]", "x1! x2!" },
		{ 0x68c10861, "ldpsw x1, x2, [x3], #8", "x3=x3+8 x1! x2!" },
		{ 0xa9014fff, "stp xzr, x19, [sp, #16]", "?->sp+16 x19->sp+24" },
		{ 0xf81f0ffe, "str x30, [sp, #-16]!", "sp=sp-16 x30->sp" },
		{ 0xf947fff3, "ldr x19, [sp, #4088]", "x19<-sp+4088" },
		{ 0xf81f83fd, "stur x29, [sp, #-8]", "x29->sp-8" },
		{ 0x3d800be0, "str q0, [sp, #32]", "?->sp+32" },
		{ 0xb9800441, "ldrsw x1, [x2, #4]", "x1!" },
		{ 0x3861681d, "ldrb w29, [x0, x1]", "x29!" },
		{ 0x58000205, "ldr x5, #64", "x5!" },
		{ 0xf9800000, "prfm pldl1keep, [x0]", "" },
		{ 0xf8210062, "ldadd x1, x2, [x3]", "x2!" },
		{ 0xf8201c41, "ldraa x1, [x2, #8]!", "x1! x2!" },
		{ 0xc8037c41, "stxr w3, x1, [x2]", "x3!" },
		{ 0xc87f9444, "ldaxp x4, x5, [x2]", "x4! x5!" },
		{ 0x48227cc4, "casp x2, x3, x4, x5, [x6]", "x2! x3!" },
		{ 0xd9408041, "ldapur x1, [x2, #8]", "x1!" },
		{ 0xd92027ff, "stg sp, [sp], #32", "sp=sp+32" },
		{ 0x4cdf7020, "ld1 { v0.16b }, [x1], #16", "x1!" },
		{ 0x910003fd, "mov x29, sp", "x29=sp" },
		{ 0xd1400bff, "sub sp, sp, #2, lsl #12", "sp=sp-8192" },
		{ 0xf10043ff, "cmp sp, #16", "" },
		{ 0x11000441, "add w1, w2, #1", "x1!" },
		{ 0x9278dd3f, "and sp, x9, #0xffffffffffffff00", "sp!" },
		{ 0xf240003f, "tst x1, #1", "" },
		{ 0xd293880c, "mov x12, #40000", "x12=+40000" },
		{ 0x9280008c, "mov x12, #-5", "x12=-5" },
		{ 0xf2a0002c, "movk x12, #1, lsl #16", "x12!" },
		{ 0xaa1f03fd, "mov x29, xzr", "x29=+0" },
		{ 0xaa0903fe, "mov x30, x9", "x30=x9" },
		{ 0xcb2c63ff, "sub sp, sp, x12", "sp-=x12" },
		{ 0x8b030041, "add x1, x2, x3", "x1=x2 x1+=x3" },
		{ 0x8b010041, "add x1, x2, x1", "x1!" },
		{ 0xeb02003f, "cmp x1, x2", "" },
		{ 0xfa420024, "ccmp x1, x2, #4, eq", "" },
		{ 0x9a820033, "csel x19, x1, x2, eq", "x19!" },
		{ 0xb0000010, "adrp x16, #4096", "x16!" },
		{ 0xd503233f, "paciasp", "" },
		{ 0xdac113fe, "autia x30, sp", "" },
		{ 0xd503245f, "bti c", "" },
		{ 0xd503201f, "nop", "padding" },
		{ 0xd53bd053, "mrs x19, tpidr_el0", "x19!" },
		{ 0xd4000001, "svc #0", "syscall x0!" },
		{ 0xd4200020, "brk #1", "trap" },
		{ 0x00000000, "udf #0", "trap" },
		{ 0x17fffffe, "b #-8", "jump -8" },
		{ 0x94000010, "bl #64", "call +64" },
		{ 0x54000061, "b.ne #12", "branch +12" },
		{ 0xb4ffffe0, "cbz x0, #-4", "branch -4" },
		{ 0xb7f80080, "tbnz x0, #63, #16", "branch +16" },
		{ 0xd61f0060, "br x3", "indirect-jump" },
		{ 0xd61f0220, "br x17", "external-jump" },
		{ 0xd63f085f, "blraaz x2", "indirect-call" },
		{ 0xd65f03c0, "ret", "return" },
		{ 0xd65f0fff, "retab", "return" },
		{ 0xd65f0120, "ret x9", "indirect-jump" },
		{ 0xd69f03e0, "eret", "invalid" },
		{ 0x9e660013, "fmov x19, d0", "x19!" },
		{ 0x9e670013, "fmov d19, x0", "" },
		{ 0x9e58f801, "fcvtzs x1, d0, #2", "x1!" },
		{ 0x0e033c02, "umov w2, v0.b[1]", "x2!" },
		{ 0x1e61281d, "fadd d29, d0, d1", "" },
		{ 0x043f57df, "addvl sp, sp, #-2", "sp!" },
		{ 0x0420e3e6, "cntb x6", "x6!" },
		{ 0x252c8807, "incp x7, p0.b", "x7!" },
		{ 0x05e1a008, "lastb x8, p0, z0.d", "x8!" },
		{ 0x0421001d, "add z29.b, z0.b, z1.b", "" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		AUTO_BUFFER struct buffer found = { 0 };
		AUTO_BUFFER struct buffer wanted = { 0 };
		buffer_printf(&found, "%s: ", cases[i].assembly);
		describe(cases[i].word, &found);
		buffer_printf(&wanted, "%s: %s%s", cases[i].assembly, cases[i].description,
			      *cases[i].description ? " " : "");
		assert_string_equal(buffer_text(&found), buffer_text(&wanted));
	}
}

static void any_word_names_only_real_registers(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 1000000; round++) {
		uint32_t word = (uint32_t)random_next(&seed);
		struct instruction instruction = { 0 };
		aarch64_decode(cursor_over(&word, sizeof(word)), (struct elf_vaddr){ 0 },
			       &instruction);

		bool is_sound = instruction.clobbered < REGISTER_BIT(AARCH64_PC) &&
				instruction.effect_count <= INSTRUCTION_MAX_EFFECTS;
		for (size_t i = 0; i < instruction.effect_count; i++) {
			struct effect effect = instruction.effects[i];
			is_sound &= effect.reg < AARCH64_PC || effect.kind == EFFECT_STORE;
			is_sound &= effect.base < AARCH64_PC || effect.kind == EFFECT_SET;
		}
		if (!is_sound)
			fail_msg("%08" PRIx32, word);
	}
}

static enum layout_kind layout_at(const uint32_t *code, size_t count, size_t index)
{
	const struct jit_view view = { .code = cursor_over(code, count * sizeof(*code)),
				       .offset = index * sizeof(*code) };
	return aarch64_read_jit_code(view).kind;
}

static void jit_code_without_a_frame_pointer_is_not_followed(void **state)
{
	/* str x30, [sp, #-16]!; blr x0; ldr x30, [sp], #16; ret */
	static const uint32_t code[] = { 0xf81f0ffe, 0xd63f0000, 0xf84107fe, 0xd65f03c0 };

	(void)state;
	assert_int_equal(layout_at(code, ARRAY_COUNT(code), 0), LAYOUT_FRAMELESS);
	for (size_t index = 1; index <= ARRAY_COUNT(code); index++)
		assert_int_equal(layout_at(code, ARRAY_COUNT(code), index), LAYOUT_UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_group_has_its_effects),
		cmocka_unit_test(any_word_names_only_real_registers),
		cmocka_unit_test(jit_code_without_a_frame_pointer_is_not_followed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
