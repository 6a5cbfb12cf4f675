package weft.conformance.hostile;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * Writes garbage over the memory that this process shares. It knows no layout: it finds the mappings in {@code /proc},
 * and learns which words matter by watching them change.
 */
final class Scribbler {
    private static final int WATCHED_WORDS = 1 << 20;
    private static final int LONGEST_SLOT_WORDS = 256;
    private static final int MOST_CHANGES = 512;
    private static final int KEPT = 24;
    private static final int[] EXTREMES = {0, 1, -1, 255, 256, 65_535, 65_536, Integer.MAX_VALUE, Integer.MIN_VALUE};
    private static final long MREMAP_MAYMOVE = 1;
    private static final long PROT_READ_WRITE = 3;
    private static final MethodHandle MREMAP = function("mremap");
    private static final MethodHandle MPROTECT = function("mprotect");
    private static final MethodHandle MUNMAP = function("munmap");

    private final SplittableRandom dice;
    private final Set<String> known = new HashSet<>();
    private final List<Target> targets = new ArrayList<>();
    private long writes;

    Scribbler(long seed) {
        dice = new SplittableRandom(seed);
    }

    /** Maps every new shared file a second time, so that it stays within reach after its connection has closed. */
    void takeNewMappings() throws IOException {
        for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
            String[] fields = line.split("[- ]+", -1);
            if (line.contains("/memfd:weft") && known.add(line.split(" +", -1)[4])) {
                long start = Long.parseUnsignedLong(fields[0], 16);
                long size = Long.parseUnsignedLong(fields[1], 16) - start;
                long copy = call(MREMAP, start, 0, size, MREMAP_MAYMOVE);
                if (copy != -1 && (int) call(MPROTECT, copy, size, PROT_READ_WRITE, 0) == 0) {
                    targets.add(new Target(MemorySegment.ofAddress(copy).reinterpret(size)));
                }
            }
        }
        while (targets.size() > KEPT) {
            MemorySegment oldest = targets.removeFirst().memory;
            call(MUNMAP, oldest.address(), oldest.byteSize(), 0, 0);
        }
    }

    /** Notes what the last traffic changed. */
    void watch() {
        targets.forEach(Target::watch);
    }

    /** Strikes one of the mappings in use, and any one at all. */
    void strike() {
        List<Target> live =
                targets.stream().filter(each -> each.changes.length > 0).toList();
        if (!live.isEmpty()) {
            live.get(dice.nextInt(live.size())).aim();
        }
        if (!targets.isEmpty()) {
            targets.get(dice.nextInt(targets.size())).spray();
        }
    }

    long writes() {
        return writes;
    }

    private final class Target {
        final MemorySegment memory;
        final int[] seen;
        int[] changes = {};
        int[] earlierChanges = {};

        Target(MemorySegment memory) {
            this.memory = memory;
            seen = new int[(int) Math.min(WATCHED_WORDS, memory.byteSize() / Integer.BYTES)];
        }

        void watch() {
            MemorySegment before = MemorySegment.ofArray(seen);
            long end = before.byteSize();
            int[] found = new int[MOST_CHANGES];
            int count = 0;
            for (long at = 0, skip; (skip = MemorySegment.mismatch(memory, at, end, before, at, end)) >= 0; ) {
                int word = (int) ((at + skip) / Integer.BYTES);
                at = (word + 1L) * Integer.BYTES;
                found[count++] = word;
                seen[word] = memory.getAtIndex(JAVA_INT, word);
                if (count == MOST_CHANGES) {
                    MemorySegment.copy(memory, at, before, at, end - at);
                    break;
                }
            }
            earlierChanges = changes;
            changes = Arrays.copyOf(found, count);
        }

        /** Forges a ring's next entry, or else spoils a word that has just changed, or its neighbour. */
        void aim() {
            if (dice.nextInt(4) == 0) {
                forgeFrame();
            } else if (dice.nextInt(3) == 0 || !forge()) {
                spoil(changes[dice.nextInt(changes.length)] + (dice.nextBoolean() ? 0 : dice.nextInt(-4, 5)));
            }
        }

        /**
         * A word that is one more than another just before it may be a slot's stamp. If so, a spoilt copy of its
         * surroundings, with the next stamp, passes for the next entry.
         */
        private boolean forge() {
            for (int i = 0, first = dice.nextInt(changes.length); i < changes.length; i++) {
                int stamp = changes[(first + i) % changes.length];
                for (int earlier : earlierChanges) {
                    int stride = stamp - earlier;
                    if (stride >= 4 && stride <= LONGEST_SLOT_WORDS && seen[stamp] == seen[earlier] + 1) {
                        for (int word : changes) {
                            if (word != stamp && Math.abs(word - stamp) < stride) {
                                set(word + stride, seen[word]);
                            }
                        }
                        spoil(stamp + stride + dice.nextInt(-2, Math.min(stride, 20)));
                        set(stamp + stride, seen[stamp] + 1);
                        return true;
                    }
                }
            }
            return false;
        }

        /** A packed ring's next header follows the last changed word, so a small number there may pass for a frame. */
        private void forgeFrame() {
            int header = (changes[dice.nextBoolean() ? changes.length - 1 : dice.nextInt(changes.length)] + 2) & -2;
            spoil(header + 1);
            set(header, dice.nextInt(1 << dice.nextInt(2, 20)));
        }

        /** A few words near the start, where control words tend to be; or a run anywhere; or, seldom, everything. */
        void spray() {
            int roll = dice.nextInt(40);
            if (roll == 0) {
                memory.fill((byte) dice.nextInt(-1, 3));
                writes++;
            } else if (roll < 20) {
                spoil(dice.nextInt(1024) & -(1 << dice.nextInt(10)));
            } else {
                for (int word = dice.nextInt(seen.length), end = word + dice.nextInt(2000); word < end; word++) {
                    set(word, dice.nextInt());
                }
            }
        }

        private void spoil(int word) {
            int old = word >= 0 && word < seen.length ? memory.getAtIndex(JAVA_INT, word) : 0;
            int value = switch (dice.nextInt(4)) {
                case 0 -> EXTREMES[dice.nextInt(EXTREMES.length)];
                case 1 -> old ^ (1 << dice.nextInt(Integer.SIZE));
                case 2 -> old + dice.nextInt(-300, 300);
                default -> dice.nextInt();
            };
            set(word, value);
        }

        private void set(int word, int value) {
            if (word >= 0 && word < seen.length) {
                memory.setAtIndex(JAVA_INT, word, value);
                writes++;
            }
        }
    }

    private static MethodHandle function(String name) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(
                linker.defaultLookup().findOrThrow(name),
                FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));
    }

    private static long call(MethodHandle function, long a, long b, long c, long d) {
        try {
            return (long) function.invokeExact(a, b, c, d);
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }
}
