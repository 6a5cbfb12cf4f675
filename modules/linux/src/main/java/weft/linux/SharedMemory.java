package weft.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import weft.base.memory.OwnedMemory;

/** Anonymous files of a fixed size (sealed memfds), and their mappings. */
public final class SharedMemory {
    private static final int MFD_CLOEXEC_ALLOW_SEALING = 1 | 2;
    private static final int F_ADD_SEALS = 1033;
    private static final int F_GET_SEALS = 1034;
    private static final int SEAL_SHRINK = 2;
    private static final int SEAL_GROW = 4;
    private static final int SEAL_FUTURE_WRITE = 16;
    private static final int PROT_READ = 1;
    private static final int PROT_READ_WRITE = 3;
    private static final int MAP_SHARED = 1;
    private static final int MAP_PRIVATE_ANONYMOUS = 0x2 | 0x20;
    private static final int MAP_FIXED_NORESERVE = 0x10 | 0x4000;
    private static final int MADV_REMOVE = 9;
    private static final int ST_SIZE = 48;
    private static final long TMPFS_MAGIC = 0x01021994;

    private SharedMemory() {}

    /** Creates a zeroed file that can neither shrink nor grow, and returns its descriptor. The name is only a label. */
    public static int create(String name, long size) throws SystemCallException {
        MemorySegment text = Syscall.scratch();
        text.setString(0, name);
        int descriptor = (int) Syscall.MEMFD_CREATE.checked(text.address(), MFD_CLOEXEC_ALLOW_SEALING, 0);
        try {
            Syscall.FTRUNCATE.checked(descriptor, size, 0);
            Syscall.FCNTL.checked(descriptor, F_ADD_SEALS, SEAL_SHRINK | SEAL_GROW);
            return descriptor;
        } catch (SystemCallException e) {
            Linux.close(descriptor);
            throw e;
        }
    }

    /** Lets all later mappings only read. Returns false on kernels before 5.1 and in gVisor, which cannot. */
    public static boolean sealAgainstNewWriters(int descriptor) {
        if (Syscall.FCNTL.invoke(descriptor, F_ADD_SEALS, SEAL_FUTURE_WRITE) != 0) {
            return false;
        }
        // gVisor accepts seals that it does not know, so only a refused mapping is proof.
        long mapping = Syscall.MMAP.invoke(0, 1, PROT_READ_WRITE, MAP_SHARED, descriptor, 0);
        if (mapping > 0) {
            Syscall.MUNMAP.invoke(mapping, 1, 0);
        }
        return mapping == -Errno.EPERM;
    }

    /**
     * Checks a descriptor that a peer sent. Touching a mapping beyond the end of its file raises SIGBUS, and so can a
     * file of huge pages.
     *
     * @throws IOException unless it is an ordinary memfd of at least this size that cannot shrink
     */
    public static void verify(int descriptor, long size) throws IOException {
        long seals = Syscall.FCNTL.invoke(descriptor, F_GET_SEALS, 0);
        if (seals < 0 || (seals & SEAL_SHRINK) == 0) {
            throw new IOException("the shared memory is not sealed against shrinking");
        }
        MemorySegment status = Syscall.scratch();
        Syscall.FSTATFS.checked(descriptor, status.address(), 0);
        if (status.get(JAVA_LONG, 0) != TMPFS_MAGIC) {
            throw new IOException("the shared memory is not made of ordinary pages");
        }
        Syscall.FSTAT.checked(descriptor, status.address(), 0);
        long actual = status.get(JAVA_LONG, ST_SIZE);
        if (size <= 0 || actual < size) {
            throw new IOException("the shared memory has " + actual + " bytes where " + size + " were announced");
        }
    }

    /** Maps a file that cannot shrink until the arena closes, which must be Weft's own. The descriptor may be closed at once. */
    public static MemorySegment map(int descriptor, long size, boolean writable, Arena arena)
            throws SystemCallException {
        MemorySegment mapping = mapUnscoped(descriptor, size, writable);
        try {
            MemorySegment scoped = mapping.reinterpret(arena, SharedMemory::unmap);
            OwnedMemory.add(scoped);
            return scoped;
        } catch (RuntimeException e) {
            unmap(mapping);
            throw e;
        }
    }

    /**
     * Maps a file until {@link #unmap}, which saves closing a shared arena. Nothing checks the lifetime, and access
     * afterwards kills the JVM: only for segments that never leave the code and the lock that own them.
     */
    public static MemorySegment mapUnscoped(int descriptor, long size, boolean writable) throws SystemCallException {
        int protection = writable ? PROT_READ_WRITE : PROT_READ;
        MappingBudget.requireRoom();
        long address = Syscall.MMAP.checked(0, size, protection, MAP_SHARED, descriptor, 0);
        MappingBudget.add(address, size);
        MemorySegment mapping = MemorySegment.ofAddress(address).reinterpret(size);
        return writable ? mapping : mapping.asReadOnly();
    }

    /** The sum of the sizes of the shared mappings that this class has made. */
    public static long mappedBytes() {
        return MappingBudget.bytes();
    }

    /** Whether the process can afford a mapping that it could also do without. */
    public static boolean hasMappingsToSpare() {
        return MappingBudget.isAmple();
    }

    /** As {@link #mapUnscoped}, for zeroed pages that belong to this process alone. */
    public static MemorySegment mapPrivate(long size) throws SystemCallException {
        long address = Syscall.MMAP.checked(0, size, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0);
        return MemorySegment.ofAddress(address).reinterpret(size);
    }

    /** Ends an unscoped mapping. */
    public static void unmap(MemorySegment mapping) {
        MappingBudget.remove(mapping.address());
        Syscall.MUNMAP.invoke(mapping.address(), mapping.byteSize(), 0);
    }

    /** Frees whole pages of a writable shared mapping, which every process then reads as zeros. It may do nothing. */
    public static void discard(long address, long size) {
        Syscall.MADVISE.invokeBare(address, size, MADV_REMOVE, 0, 0);
    }

    /**
     * Returns a view of an unscoped mapping that is safe for any code to keep. End the mapping with {@link #retire}
     * instead of {@link #unmap}; its addresses are freed once the view is unreachable.
     */
    public static MemorySegment view(MemorySegment mapping) {
        MemorySegment view =
                mapping.reinterpret(Arena.ofAuto(), gone -> Syscall.MUNMAP.invoke(gone.address(), gone.byteSize(), 0));
        OwnedMemory.add(view);
        return view;
    }

    /** Ends a mapping that has a {@link #view}. The kernel merges detached neighbours, so they are not counted. */
    public static void retire(MemorySegment view) {
        MappingBudget.remove(view.address());
        try {
            detach(view);
        } catch (SystemCallException _) {
            // The file then stays mapped until the view is unreachable.
        } finally {
            Reference.reachabilityFence(view);
        }
    }

    /** Lets go of a mapping's file and pages but keeps its addresses valid: they become private zeros. */
    public static void detach(MemorySegment mapping) throws SystemCallException {
        Syscall.MMAP.checked(
                mapping.address(),
                mapping.byteSize(),
                PROT_READ_WRITE,
                MAP_PRIVATE_ANONYMOUS | MAP_FIXED_NORESERVE,
                -1,
                0);
    }
}
