//! The system calls that a sandbox refuses, through seccomp.

use std::collections::BTreeMap;

use seccompiler::{
    BackendError, BpfProgram, Error, SeccompAction, SeccompCmpArgLen, SeccompCmpOp,
    SeccompCondition, SeccompFilter, SeccompRule, apply_filter, sock_filter,
};

use crate::sys::confinement::Rights;

type Rules = BTreeMap<i64, Vec<SeccompRule>>;

/// They lead past the confinement, or reach parts of the kernel that no build needs.
const REFUSED: &[i64] = &[
    libc::SYS_acct,
    libc::SYS_add_key,
    libc::SYS_bpf,
    libc::SYS_chroot,
    libc::SYS_delete_module,
    libc::SYS_fanotify_init,
    libc::SYS_finit_module,
    libc::SYS_fsconfig,
    libc::SYS_fsmount,
    libc::SYS_fsopen,
    libc::SYS_fspick,
    libc::SYS_init_module,
    libc::SYS_kexec_load,
    libc::SYS_keyctl,
    libc::SYS_mount,
    libc::SYS_mount_setattr,
    libc::SYS_move_mount,
    libc::SYS_open_by_handle_at,
    libc::SYS_open_tree,
    libc::SYS_perf_event_open,
    libc::SYS_pivot_root,
    libc::SYS_quotactl,
    libc::SYS_reboot,
    libc::SYS_request_key,
    libc::SYS_setns,
    libc::SYS_syslog,
    libc::SYS_umount2,
    libc::SYS_userfaultfd,
];

/// A filter cannot see their arguments. Programs that find them missing use the older calls.
const MISSING: &[i64] = &[libc::SYS_clone3, libc::SYS_openat2, libc::SYS_io_uring_setup];

const SHARED_MEMORY: &[i64] = &[
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
];

const NAMESPACES: [libc::c_int; 7] = [
    libc::CLONE_NEWUSER,
    libc::CLONE_NEWNS,
    libc::CLONE_NEWNET,
    libc::CLONE_NEWPID,
    libc::CLONE_NEWIPC,
    libc::CLONE_NEWUTS,
    libc::CLONE_NEWCGROUP,
];

/// The same on every architecture.
const FCHMODAT2: i64 = 452;

/// The calls that set a file's mode, each with the place of that argument, and of the flags that
/// say whether it counts.
const MODE_SETTERS: &[(i64, u8, Option<u8>)] = &[
    (libc::SYS_fchmod, 1, None),
    (libc::SYS_fchmodat, 2, None),
    (FCHMODAT2, 2, None),
    (libc::SYS_mknodat, 2, None),
    (libc::SYS_openat, 3, Some(2)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, 1, None),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_creat, 1, None),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mknod, 1, None),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 2, Some(1)),
];

pub fn filter(rights: &Rights) -> Result<(), Error> {
    apply_filter(&compile(refused(rights)?, libc::EPERM)?)?;
    let missing = compile(always(MISSING), libc::ENOSYS)?;
    apply_filter(&[&without_x32()[..], &missing].concat())
}

fn compile(rules: Rules, error: libc::c_int) -> Result<BpfProgram, BackendError> {
    let refusal = SeccompAction::Errno(error.cast_unsigned());
    SeccompFilter::new(rules, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?
        .try_into()
}

/// x86-64 has a second number for each call, with bit 30 set.
fn without_x32() -> [sock_filter; 3] {
    let step = |code: u32, k, jf| sock_filter { code: code as u16, jt: 0, jf, k };
    [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 1 << 30, 1),
        step(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
    ]
}

fn always(calls: &[i64]) -> Rules {
    calls.iter().map(|call| (*call, Vec::new())).collect()
}

fn condition(
    argument: u8,
    test: SeccompCmpOp,
    value: u64,
) -> Result<SeccompCondition, BackendError> {
    SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value)
}

fn has_bits(argument: u8, bits: u64) -> Result<SeccompCondition, BackendError> {
    condition(argument, SeccompCmpOp::MaskedEq(bits), bits)
}

fn refused(rights: &Rights) -> Result<Rules, BackendError> {
    let mut rules = always(REFUSED);
    if !rights.has_shared_memory {
        rules.extend(always(SHARED_MEMORY));
    }
    let mut refuse = |call, conditions| {
        SeccompRule::new(conditions).map(|rule| rules.entry(call).or_default().push(rule))
    };
    for namespace in NAMESPACES {
        refuse(libc::SYS_clone, vec![has_bits(0, namespace as u64)?])?;
        refuse(libc::SYS_unshare, vec![has_bits(0, namespace as u64)?])?;
    }
    // These type into a terminal.
    for request in [libc::TIOCSTI, libc::TIOCLINUX] {
        refuse(libc::SYS_ioctl, vec![condition(1, SeccompCmpOp::Eq, request as _)?])?;
    }
    // A set-user-id program would give the user's rights to anyone who runs it outside.
    for (call, mode, flags) in MODE_SETTERS {
        let set_user = has_bits(*mode, libc::S_ISUID.into())?;
        let Some(flags) = flags else {
            refuse(*call, vec![set_user])?;
            continue;
        };
        for creation in [libc::O_CREAT, libc::O_TMPFILE] {
            refuse(*call, vec![set_user.clone(), has_bits(*flags, creation as u64)?])?;
        }
    }
    let mut families = vec![libc::AF_NETLINK];
    if rights.has_internet_sockets {
        families.extend([libc::AF_INET, libc::AF_INET6]);
    }
    if rights.has_unix_sockets {
        families.push(libc::AF_UNIX);
    } else {
        // One of a pair of datagram sockets can still send to any path.
        for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
            refuse(
                libc::SYS_socketpair,
                vec![condition(1, SeccompCmpOp::MaskedEq(0xf), kind as u64)?],
            )?;
        }
    }
    let others = families.into_iter().map(|family| condition(0, SeccompCmpOp::Ne, family as u64));
    refuse(libc::SYS_socket, others.collect::<Result<_, _>>()?)?;
    Ok(rules)
}
