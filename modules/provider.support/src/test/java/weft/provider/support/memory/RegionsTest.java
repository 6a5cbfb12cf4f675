package weft.provider.support.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import weft.device.Access;
import weft.device.Adapter;
import weft.device.Device;
import weft.device.Host;
import weft.device.Limits;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;
import weft.fabric.ConnectionInfo;
import weft.fabric.Region;
import weft.provider.support.common.FabricMember;
import weft.provider.support.common.MemberRegistry;

class RegionsTest {
    private final Queue<Runnable> timers = new ArrayDeque<>();
    private final List<MemorySegment> pending = new ArrayList<>();
    private final Set<MemorySegment> registered = new HashSet<>();
    private final List<Object> rightsOfOpenKeys = new ArrayList<>();
    private final MemberRegistry members = new MemberRegistry();
    private final Host host = fake(Host.class, (name, arguments) -> {
        if (name.equals("realTime")) {
            return false;
        }
        Runnable task = (Runnable) arguments[1];
        timers.add(task);
        return (Host.Timer) () -> timers.remove(task);
    });
    private final ProtectionDomain domain = fake(
            ProtectionDomain.class,
            (name, arguments) -> region(
                    name.equals("allocate")
                            ? Arena.ofAuto().allocate((long) arguments[0])
                            : (MemorySegment) arguments[0],
                    arguments[1]));
    private final Adapter adapter = fake(Adapter.class, (name, _) -> switch (name) {
        case "limits" -> new Limits(1, 1, 1, 1, 1, 1, 1, false, false, false);
        case "equals" -> true;
        case "hashCode" -> 0;
        default -> domain;
    });
    private final Regions regions = new Regions(host, members, fake(Device.class, (_, _) -> adapter));
    private int visits;

    @Test
    void closingVisitsNoEndpointAndOneSweepServesEveryRegion() throws IOException {
        addMember();
        List<Region> all = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            all.add(regions.allocate(64, Set.of()));
        }
        pending.add(all.get(7).segment().asSlice(8, 8));
        all.forEach(Region::close);
        assertThat(visits).isZero();
        assertThat(timers).hasSize(1);

        timers.remove().run();
        assertThat(visits).isOne();
        assertThat(registered).containsExactly(all.get(7).segment());
        pending.clear();
        timers.remove().run();
        assertThat(registered).isEmpty();
        assertThat(timers).isEmpty();
    }

    @Test
    void aProgramsMemoryKeepsItsKeyOnlyWhileAPostNeedsIt() throws IOException {
        addMember();
        MemorySegment memory = Arena.ofAuto().allocate(64);
        regions.register(memory, Set.of()).close();
        assertThat(registered).isEmpty();

        Region region = regions.register(memory, Set.of());
        assertThat(regions.localKey(adapter, memory.asSlice(1))).isNotEqualTo(MemoryRegion.NO_KEY);
        pending.add(memory.asSlice(1));
        region.close();
        assertThat(regions.localKey(adapter, memory)).isEqualTo(MemoryRegion.NO_KEY);
        timers.remove().run();
        assertThat(registered).isNotEmpty();
        pending.clear();
        timers.remove().run();
        assertThat(registered).isEmpty();
    }

    @Test
    void aKeyThatOutlivesAProgramsRegionGivesPeersNoRights() throws IOException {
        MemorySegment memory = Arena.ofAuto().allocate(64);
        Set<Access> rights = Set.of(Access.REMOTE_READ, Access.REMOTE_WRITE);
        Region region = regions.register(memory, rights);
        regions.on(adapter, region);
        regions.localKey(adapter, memory);
        assertThat(rightsOfOpenKeys).contains(rights);
        region.close();
        assertThat(rightsOfOpenKeys).containsExactly(Set.of());
    }

    @Test
    void aPendingOperationOffersPeersOnlyTheFabricsMemory() throws IOException {
        Set<Access> rights = Set.of(Access.REMOTE_WRITE);
        Region borrowed = regions.register(Arena.ofAuto().allocate(64), rights);
        Region allocated = regions.allocate(64, rights);
        assertThat(regions.exposed(adapter, borrowed.segment(), Access.REMOTE_WRITE) != null)
                .isFalse();
        assertThat(regions.exposed(adapter, allocated.segment(), Access.REMOTE_WRITE) != null)
                .isTrue();
    }

    @Test
    void theIndexFindsExactlyTheRegionsThatHoldASegment() {
        Random random = new Random(19);
        MemorySegment memory = Arena.ofAuto().allocate(1200);
        RegionIndex index = new RegionIndex();
        List<FabricRegion> model = new ArrayList<>();
        for (int step = 0; step < 3000; step++) {
            if (random.nextInt(200) >= model.size()) {
                MemorySegment range = memory.asSlice(random.nextInt(1000), 1 + random.nextInt(200));
                model.add(new FabricRegion(regions, step, range, Set.of(), true));
                index.add(model.getLast());
            } else {
                index.remove(model.remove(random.nextInt(model.size())));
            }
            MemorySegment probe = memory.asSlice(random.nextInt(1100), random.nextInt(100));
            Set<FabricRegion> found = new HashSet<>();
            index.find(probe, (region, _) -> !found.add(region));
            Set<FabricRegion> expected = new HashSet<>(model);
            expected.removeIf(region -> !Regions.contains(region.segment(), probe));
            assertThat(found).isEqualTo(expected);
        }
    }

    private void addMember() throws IOException {
        members.join(new FabricMember() {
            @Override
            public void list(List<ConnectionInfo> lines) {}

            @Override
            public void close() {}

            @Override
            public void forEachBuffer(Consumer<MemorySegment> action) {
                visits++;
                pending.forEach(action);
            }
        });
    }

    private MemoryRegion region(MemorySegment memory, Object rights) {
        rightsOfOpenKeys.add(rights);
        registered.add(memory);
        return fake(MemoryRegion.class, (name, _) -> switch (name) {
            case "segment" -> memory;
            case "close" -> {
                rightsOfOpenKeys.remove(rights);
                yield registered.remove(memory);
            }
            default -> 1;
        });
    }

    private static <T> T fake(Class<T> type, BiFunction<String, Object[], @Nullable Object> answers) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (_, method, arguments) -> answers.apply(method.getName(), arguments)));
    }
}
