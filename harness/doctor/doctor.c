#include "doctor/doctor.h"

#include "model/record/survey.h"
#include "run/notices.h"
#include "sys/kfile.h"

int doctor_examine(const struct doctor *doctor, struct diagnosis *diagnosis, struct error *err)
{
	const struct machine *machine = doctor->machine;
	struct notices *problems = &diagnosis->problems;

	*diagnosis = (struct diagnosis){ TIERBENCH_VERSION, .counters = json_object() };
	if (*machine->root)
		diagnosis->source =
			text_equal(machine->root, KFILE_NO_ROOT) ? SOURCE_HWLOC : SOURCE_SYSROOT;
	diagnosis->platform = platform_of_machine(machine);

	TRY(doctor_add_tiering(doctor, diagnosis, err));
	doctor_add_nodes(doctor, diagnosis);
	doctor_add_devices(doctor, problems);
	doctor_add_storage(doctor, diagnosis);
	notices_of_host(machine, problems);
	notices_of_load(machine, problems);
	notices_of_swap(machine, problems);
	if (diagnosis->source == SOURCE_LIVE)
		notices_of_journal(problems);
	return doctor_add_collectors(doctor, diagnosis, err);
}
