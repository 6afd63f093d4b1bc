//! Which group a function is in: what the trace says, else what its name's prefix or its library says.

use super::{GroupKind, Role, SourceLocation};

/// What a trace knows about a function besides its name.
#[derive(Clone, Debug, Default)]
pub struct Origin<'a> {
    /// The group that instrumentation gave it. Empty if it is instrumented but in no particular group.
    pub group: Option<&'a str>,
    /// Path of the executable or library that holds it.
    pub module: Option<&'a str>,
    pub source: Option<SourceLocation>,
}

/// HPCToolkit's outermost frame on every thread but the first.
pub const THREAD_ROOT: &str = "<thread root>";
/// The group of parallel regions, loops and tasks: constructs of OpenMP in which the program's own code runs.
pub const OPENMP_WORK: &str = "OpenMP work";
const INLINED: &str = "[I] ";

const MPI_PREFIXES: &[&str] =
    &["MPI_", "PMPI_", "pmpi_", "MPIX_", "MPID_", "MPIDI_", "MPIDU_", "MPIR_", "MPIU_", "MPIC_"];
/// Open MPI's inner layers. A program may use these words too, so they do not hide what they call.
const OPEN_MPI_PREFIXES: &[&str] = &["ompi_", "opal_", "orte_", "mca_"];
/// Programs have routines named `mpi_something` of their own, so the Fortran bindings are told by their verb.
const MPI_FORTRAN_VERBS: &[&str] = &[
    "send", "recv", "isend", "irecv", "ssend", "bsend", "rsend", "issend", "wait", "test", "probe", "iprobe",
    "barrier", "bcast", "reduce", "allreduce", "gather", "allgather", "scatter", "alltoall", "scan", "exscan",
    "ibarrier", "ibcast", "ireduce", "iallreduce", "init", "finalize", "comm_", "cart_", "type_", "win_", "file_",
    "wtime",
];
const OPENMP_PREFIXES: &[&str] =
    &["GOMP_", "gomp_", "__kmp", "kmp_", "omp_", "ompt_", "__ompt_", "!$omp", "OpenMP_", "__tgt_"];
/// Tracers begin the names of constructs so. With its space, none can be the name of a function.
const CONSTRUCT_PREFIXES: &[&str] = &["!$omp ", "omp ", "openmp "];
const WAITING_CONSTRUCTS: &[&str] = &[
    "barrier", "ibarrier", "implicit barrier", "implicit_barrier", "critical", "atomic", "flush", "ordered",
    "taskwait", "task wait", "create task", "lock", "set lock", "unset lock", "acquire",
];
const GPU_PREFIXES: &[&str] = &["__cuda", "cudart::", "libcudart_", "hsa_"];
/// Followed by a capital letter, as in `cudaMemcpy`.
const GPU_CAMEL_PREFIXES: &[&str] = &["cuda", "cu", "cublas", "cufft", "cupti", "cudbg", "nccl", "hip", "ze", "cl"];
const IO_PREFIXES: &[&str] =
    &["_IO_", "H5F", "H5D", "H5G", "H5A", "nc_", "nf90_", "ncmpi_", "adios2_", "_gfortran_st_", "_gfortran_transfer_"];
const IO_CALLS: &[&str] = &[
    "read", "write", "pread", "pwrite", "readv", "writev", "open", "openat", "creat", "close", "lseek", "fsync",
    "fdatasync", "fopen", "fclose", "fread", "fwrite", "fflush", "fseek", "fprintf", "fscanf", "fgets", "fputs",
];
const SLEEP_CALLS: &[&str] = &[
    "poll", "ppoll", "select", "pselect", "epoll_wait", "epoll_pwait", "nanosleep", "clock_nanosleep",
    "pthread_cond_wait", "pthread_cond_timedwait", "sem_wait",
];

/// Each is the whole name of a library, or with a `*` its beginning.
const LIBRARIES: [(GroupKind, Role, &str); 5] = [
    (GroupKind::Mpi, Role::Opaque, "libmpi libmpi_* libmpich* libmpifort libmpicxx libopen-pal libopen-rte mca_*"),
    (GroupKind::OpenMp, Role::Library, "libgomp libomp libiomp5 libomptarget* libnvomp libcraymp libxlsmp"),
    (
        GroupKind::Gpu,
        Role::Opaque,
        "libcuda libcudart libcupti libcublas* libcufft libcudnn* libcusparse libnccl librccl libnvidia-* \
         libamdhip64 libhsa-* libroc* libze_* libOpenCL",
    ),
    (GroupKind::Io, Role::Library, "libhdf5* libnetcdf* libpnetcdf libadios* libdarshan liblustreapi"),
    (
        GroupKind::System,
        Role::Library,
        "libc libm libmvec libpthread libdl librt ld ld-linux* libstdc++ libc++ libgcc_s libgfortran libnuma libhwloc \
         libmonitor libhpcrun* libevent* libpmi* libfabric libpsm* libucp libucs libuct* libucm libibverbs libmlx* \
         libdrm* libjvm libjava libjli libnio libnet libzip libasyncProfiler* vmlinux* vdso",
    ),
];

/// The function's kind of group, the trace's own name for that group if it has one, and its role.
pub(super) fn classify<'a>(name: &str, origin: &Origin<'a>) -> (GroupKind, Option<&'a str>, Role) {
    let bare = name.strip_prefix(INLINED).unwrap_or(name);
    let library = origin.module.and_then(by_library);
    let guess = || match (by_name(bare, library.map(|(kind, _)| kind), origin), library) {
        (Some((kind, Role::Library)), Some((same, role))) if kind == same => Some((kind, role)),
        (named, library) => named.or(library),
    };
    let Some(group) = origin.group else {
        let role = if name.starts_with(INLINED) { Role::Inlined } else { Role::Program };
        let (kind, role) = guess().unwrap_or((GroupKind::User, role));
        return (kind, None, role);
    };
    let declared = by_group(group);
    // A group that only says "Function" or "Application" does not hide names that no program may use for its own.
    let (kind, group) = match (declared, by_construct(name)) {
        (Some(kind), _) => (kind, group),
        (None, Some(GroupKind::User)) => (GroupKind::User, OPENMP_WORK),
        (None, Some(kind)) => (kind, ""),
        _ if group.is_empty() && ["idle", "sleeping"].iter().any(|idle| name.eq_ignore_ascii_case(idle)) => {
            (GroupKind::Idle, "")
        }
        _ if group.is_empty() => (guess().map_or(GroupKind::User, |(kind, _)| kind), ""),
        _ if name.starts_with("MPI_") && guess().is_some() => (GroupKind::Mpi, ""),
        _ => (GroupKind::User, group),
    };
    let role = match kind {
        GroupKind::Mpi => Role::Opaque,
        GroupKind::Gpu | GroupKind::Io => {
            guess().filter(|(guessed, _)| *guessed == kind).map_or(Role::Marker, |(_, role)| role)
        }
        _ => Role::Marker,
    };
    (kind, Some(group).filter(|group| !group.is_empty()), role)
}

/// `OpenMp` for a construct in which threads wait, and `User` for one in which they work.
fn by_construct(name: &str) -> Option<GroupKind> {
    let begins = |prefix: &&&str| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    let construct = name[CONSTRUCT_PREFIXES.iter().find(begins)?.len()..].to_ascii_lowercase();
    let waits =
        WAITING_CONSTRUCTS.iter().any(|waiting| construct.starts_with(waiting)) && !construct.contains("sblock");
    Some(if waits { GroupKind::OpenMp } else { GroupKind::User })
}

fn by_group(group: &str) -> Option<GroupKind> {
    let group = group.to_ascii_uppercase();
    Some(match group.strip_prefix("TAU_").unwrap_or(&group) {
        "MPI" | "MESSAGE" | "COMMUNICATION" => GroupKind::Mpi,
        "OPENMP" | "OMP" | "OMPT" | "OMP-SYNC" | "OMP_SYNC" => GroupKind::OpenMp,
        "GPU" | "CUDA" | "CUPTI" | "HIP" | "OPENCL" | "OPENACC" => GroupKind::Gpu,
        "IO" | "I/O" | "LIBC-I/O" | "READ" | "WRITE" => GroupKind::Io,
        "TRACER" | "VT_API" | "PTHREAD" | "MEM" | "JVM" | "SYSTEM" => GroupKind::System,
        "OPENMP WORK" => GroupKind::User,
        "IDLE" => GroupKind::Idle,
        _ => return None,
    })
}

fn by_name(name: &str, library: Option<GroupKind>, origin: &Origin) -> Option<(GroupKind, Role)> {
    let starts_with_any = |name: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let is_gpu_call = |prefix: &str| name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_uppercase));
    Some(match name {
        "<omp idle>" => (GroupKind::Idle, Role::Marker),
        "<program root>" | THREAD_ROOT | "<partial unwind>" | "<partial call paths>" | "Partial Call Paths" => {
            (GroupKind::System, Role::Marker)
        }
        // One such name stands for code in many modules, so no one module speaks for it.
        "<unknown>" | "<unknown procedure>" | "~unknown-proc~" => (GroupKind::System, Role::Library),
        _ if name.starts_with("<omp tgt ") || name.starts_with("<gpu ") => (GroupKind::Gpu, Role::Marker),
        _ if name.starts_with("<omp ") => (GroupKind::OpenMp, Role::Marker),
        _ if starts_with_any(name, MPI_PREFIXES) && !name.contains("::") => (GroupKind::Mpi, Role::Opaque),
        _ if starts_with_any(name, OPEN_MPI_PREFIXES) && !name.contains("::") => (GroupKind::Mpi, Role::Library),
        _ if name.strip_prefix("mpi_").is_some_and(|verb| starts_with_any(verb, MPI_FORTRAN_VERBS)) => {
            (GroupKind::Mpi, Role::Library)
        }
        _ if starts_with_any(name, OPENMP_PREFIXES) => (GroupKind::OpenMp, Role::Library),
        _ if starts_with_any(name, GPU_PREFIXES) || GPU_CAMEL_PREFIXES.iter().copied().any(is_gpu_call) => {
            (GroupKind::Gpu, Role::Library)
        }
        _ if starts_with_any(name, IO_PREFIXES) => (GroupKind::Io, Role::Library),
        _ if (library == Some(GroupKind::System) || origin.module.is_none()) && is_one_of(IO_CALLS, name) => {
            (GroupKind::Io, Role::Library)
        }
        _ => return None,
    })
}

/// Also under the C library's internal aliases, such as `__GI___libc_open64`.
fn is_one_of(calls: &[&str], name: &str) -> bool {
    let word = name.split([' ', '(', '@']).next().unwrap_or(name);
    let word = word.trim_start_matches("__GI_").trim_start_matches('_').trim_start_matches("libc_");
    calls.contains(&word.trim_end_matches("_nocancel").trim_end_matches("64"))
}

/// `allreduce` for `MPI_Allreduce()`, `PMPI_Allreduce [libmpi.so]` or `mpi_allreduce_`.
pub fn mpi_verb(name: &str) -> Option<String> {
    let word = name.split(['(', ' ']).next()?.to_ascii_lowercase();
    let verb = word.strip_prefix('p').unwrap_or(&word).strip_prefix("mpi_")?;
    Some(verb.trim_end_matches('_').trim_end_matches("_f08").trim_end_matches("_c").to_owned())
}

/// Whether a thread in this function is asleep until something happens.
pub fn is_sleep(name: &str) -> bool {
    is_one_of(SLEEP_CALLS, name)
}

fn by_library(path: &str) -> Option<(GroupKind, Role)> {
    let file = path.rsplit('/').next().unwrap_or(path).trim_matches(['<', '>', '[', ']']);
    let stem = match file.split_once(".so") {
        // `libc-2.28.so` is `libc`.
        Some((stem, _)) => {
            stem.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').strip_suffix('-').unwrap_or(stem)
        }
        None if file.ends_with("vdso") => "vdso",
        None if file.starts_with("vmlinux") => "vmlinux",
        None => return None,
    };
    let is_named = |library: &str| library.strip_suffix('*').map_or(library == stem, |prefix| stem.starts_with(prefix));
    LIBRARIES.iter().find(|(.., names)| names.split(' ').any(is_named)).map(|&(kind, role, _)| (kind, role))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_come_from_prefixes_and_libraries_never_substrings() {
        for (name, module, kind) in [
            ("compute", "/home/a/libcompute.so", GroupKind::User),
            ("main._omp_fn.0", "a.out", GroupKind::User),
            ("mpi_worker", "a.out", GroupKind::User),
            ("MPIDomain::run()", "a.out", GroupKind::User),
            ("MPI_Solver::step()", "a.out", GroupKind::User),
            ("cubic_spline", "a.out", GroupKind::User),
            ("write", "a.out", GroupKind::User),
            ("solve", "/opt/libmpiapp.so", GroupKind::User),
            ("mpi_allreduce_", "a.out", GroupKind::Mpi),
            ("MPI_Init", "/lib/libmonitor.so.0", GroupKind::Mpi),
            ("psm_recv [libmpi.so.12]", "/lib/libmpi.so.12", GroupKind::Mpi),
            ("libgomp.so.1@0x1cd8d", "/lib/libgomp.so.1", GroupKind::OpenMp),
            ("[I] cudaLaunchKernel<char>", "a.out", GroupKind::Gpu),
            ("__libc_open64 [libpthread-2.28.so]", "/lib64/libpthread-2.28.so", GroupKind::Io),
            ("memcpy", "/lib64/libc-2.28.so", GroupKind::System),
            ("_stext [vmlinux]", "<vmlinux.007f0101>", GroupKind::System),
            ("<omp idle>", "", GroupKind::Idle),
        ] {
            assert_eq!(classify(name, &Origin { module: Some(module), ..Origin::default() }).0, kind, "{name}");
        }
    }

    #[test]
    fn the_trace_has_the_last_word() {
        let declared = |name, group| classify(name, &Origin { group: Some(group), ..Origin::default() });
        assert_eq!(declared("omp_helper", "SOLVER"), (GroupKind::User, Some("SOLVER"), Role::Marker));
        assert_eq!(declared("MPI Collective Sync", "MPI"), (GroupKind::Mpi, Some("MPI"), Role::Opaque));
        assert_eq!(declared("write_checkpoint", "IO"), (GroupKind::Io, Some("IO"), Role::Marker));
        assert_eq!(declared("MPI_Send", "Function"), (GroupKind::Mpi, None, Role::Opaque));
        assert_eq!(declared("OpenMP implicit barrier", ""), (GroupKind::OpenMp, None, Role::Marker));
        assert_eq!(declared("!$omp for @a.c:3", ""), (GroupKind::User, Some(OPENMP_WORK), Role::Marker));
        assert_eq!(declared("Idle", "").0, GroupKind::Idle);
        assert_eq!(declared("cudaMemcpy", ""), (GroupKind::Gpu, None, Role::Library));
    }
}
