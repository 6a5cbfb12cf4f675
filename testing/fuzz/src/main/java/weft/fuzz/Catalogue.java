package weft.fuzz;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import weft.cli.copy.CopyTarget;
import weft.cli.perf.PerfTarget;
import weft.device.shm.link.ShmTargets;
import weft.device.shm.ring.FrameTargets;
import weft.device.tcp.TcpTargets;
import weft.fabric.stat.StatTarget;
import weft.provider.mpxy.daemon.MpxyTargets;
import weft.provider.o2ib.wire.O2ibTargets;
import weft.provider.rsocket.RsocketTargets;
import weft.provider.scm.ScmTargets;
import weft.rpc.RpcTargets;
import weft.sockets.route.SocketTargets;
import weft.tool.text.UnitTargets;

/** Every target. */
public final class Catalogue {
    private Catalogue() {}

    private static Stream<FuzzTarget> all() {
        return Stream.of(
                        SpiTargets.all(),
                        RsocketTargets.all(),
                        ScmTargets.all(),
                        O2ibTargets.all(),
                        MpxyTargets.all(),
                        Conversations.all(),
                        RpcTargets.all(),
                        ShmTargets.all(),
                        FrameTargets.all(),
                        TcpTargets.all(),
                        SocketTargets.all(),
                        UnitTargets.all(),
                        List.of(StatTarget.create(), CopyTarget.create(), PerfTarget.create()))
                .flatMap(List::stream);
    }

    /** The target with this name, or those whose names continue it after a dot. */
    static List<FuzzTarget> named(String name) {
        return all().filter(target -> (target.name() + ".").startsWith(name + "."))
                .toList();
    }

    /** Lists the targets; or, with an argument, the words that start this JVM and class path. */
    public static void main(String[] arguments) {
        if (arguments.length == 0) {
            all().map(FuzzTarget::name).sorted().forEach(System.out::println);
        } else {
            System.out.println(Path.of(System.getProperty("java.home"), "bin", "java"));
            System.out.println("--class-path=" + System.getProperty("java.class.path"));
        }
    }
}
