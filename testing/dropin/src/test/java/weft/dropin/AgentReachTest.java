package weft.dropin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.netty.channel.uring.IoUring;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.dropin.programs.AsynchronousPair;
import weft.dropin.programs.Generations;
import weft.dropin.programs.NettyTransports;

/** What the agent does about sockets that go round the JDK's, and about the JVMs that a program starts. */
@Timeout(180)
class AgentReachTest {
    private static final String QUICK_START = "-XX:TieredStopAtLevel=1";

    @TempDir
    Path folder;

    private record Said(List<String> output, String errors) {}

    @Test
    void aProgramThatPrefersANativeTransportGetsWeft() throws Exception {
        Said said = run("--require --verbose", NettyTransports.class, "best", "cause", "shaded");
        assertThat(said.output()).containsExactly("NIO ok ok", "NIO ok ok", "shaded false");
        assertThat(said.errors())
                .containsPattern("connected .* on shm")
                .contains(
                        "-Dio.netty.transport.noNative=false",
                        "-Dio.grpc.netty.shaded.io.netty.transport.noNative=false");
    }

    @Test
    void aHiddenTransportStillWorks() throws Exception {
        Said said = run("", NettyTransports.class, "best", "EPOLL", "guard", "best");
        assertThat(said.output()).containsExactly("NIO ok ok", "EPOLL ok ok", "EPOLL ok ok", "NIO ok ok");
        assertThat(said.errors()).doesNotContain("weft: ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"EPOLL", "guard"})
    void aProgramThatInsistsStaysOnTcpAndIsReported(String way) throws Exception {
        Said said = run("--verbose", NettyTransports.class, way, "cause");
        assertThat(said.output()).containsExactly("EPOLL ok ok", "EPOLL ok ok");
        assertThat(said.errors())
                .contains("listening at 127.0.0.1:0 on kernel: the program insists on Netty's native transport")
                .containsPattern("connecting to 127.0.0.1:\\d+ on kernel: the program insists");
    }

    @ParameterizedTest
    @ValueSource(strings = {"EPOLL", "URING"})
    void requireRefusesANativeTransportItsStreams(String transport) throws Exception {
        assumeTrue(transport.equals("EPOLL") || IoUring.isAvailable(), "the kernel allows io_uring");
        Said said = run("--require", NettyTransports.class, transport, "datagram");
        assertThat(said.output()).containsExactly(transport + " refused refused", "ok");
        assertThat(said.errors())
                .contains("Weft is required, and cannot listen", "Weft is required, and cannot connect");
    }

    @Test
    void requireSparesWhatTheRulesLeaveOut() throws Exception {
        assertThat(run("--require --include local:1", NettyTransports.class, "EPOLL")
                        .output())
                .containsExactly("EPOLL ok ok");
    }

    @Test
    void nettysPropertyShowsOneCopy() throws Exception {
        List<String> options = List.of(QUICK_START, "-Dio.netty.transport.noNative=false");
        assertThat(run("", options, NettyTransports.class, "cause", "shaded").output())
                .containsExactly("EPOLL ok ok", "shaded false");
    }

    @Test
    void asynchronousChannelsStayOnTcpAndAreReported() throws Exception {
        Said said = run("--verbose", AsynchronousPair.class);
        assertThat(said.output()).containsExactly("listening", "sent 42");
        assertThat(said.errors())
                .containsPattern("listening at .* on kernel: the program uses the JDK's asynchronous channels")
                .containsPattern("connecting to .* on kernel: the program uses the JDK's asynchronous channels");
    }

    @Test
    void requireRefusesAsynchronousChannels() throws Exception {
        assertThat(run("--require", AsynchronousPair.class).output())
                .satisfiesExactly(
                        line -> assertThat(line).startsWith("java.net.BindException: Weft is required"),
                        line -> assertThat(line).startsWith("java.net.ConnectException: Weft is required"));
    }

    @Test
    void aChildHasNoAgentUnasked() throws Exception {
        assertThat(run("", Generations.class, "plain").output()).containsExactly("weft null null", "jdk null null");
    }

    @Test
    void childrenGetTheAgentAndTheSettings() throws Exception {
        List<String> options = List.of(QUICK_START, "-Dweft.sockets.exclude=*:1");
        Said said = run("--children", options, Generations.class, "plain", "set", "cleared", "script");
        assertThat(said.output())
                .containsExactly("weft null null", "weft *:1 null", "weft *:2 set", "weft *:2 null", "weft *:2 null");
        assertThat(said.errors())
                .containsOnlyOnce("Picked up JAVA_TOOL_OPTIONS")
                .hasLineCount(1);
    }

    private Said run(String flags, Class<?> program, String... arguments) throws Exception {
        return run(flags, List.of(QUICK_START), program, arguments);
    }

    private Said run(String flags, List<String> options, Class<?> program, String... arguments) throws Exception {
        List<String> launcher = Jvm.weft(("run " + flags + " --").split(" +", -1));
        try (Jvm jvm = new Jvm(folder, launcher, options, program, arguments)) {
            return new Said(jvm.finish(), jvm.errors());
        }
    }
}
