package weft.device.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.device.verbs.library.SystemFiles;

/** Each test spoils one thing in the files of a healthy machine. */
class DiagnosisTest {
    private static final String PORT = "sys/class/infiniband/mlx5_0/ports/1/";

    private final Set<String> libraries = new HashSet<>(Set.of("libibverbs.so.1", "librdmacm.so.1"));
    private final List<String> drivers = new ArrayList<>(List.of("mlx5_0"));

    @TempDir
    Path root;

    @BeforeEach
    void makeHealthyMachine() throws IOException {
        write(PORT + "state", "4: ACTIVE");
        write(PORT + "link_layer", "Ethernet");
        write(PORT + "gids/0", "fe80:0000:0000:0000:0202:c9ff:fe00:0001");
        write(PORT + "gids/1", "0000:0000:0000:0000:0000:0000:0000:0000");
        write(PORT + "gids/2", "0000:0000:0000:0000:0000:ffff:0a00:0002");
        write(PORT + "gid_attrs/types/0", "IB/RoCE v1");
        write(PORT + "gid_attrs/ndevs/0", "eth2");
        write("sys/class/infiniband_verbs/uverbs0", "");
        write("dev/infiniband/uverbs0", "");
        write("dev/infiniband/rdma_cm", "");
        write("proc/self/limits", "Max locked memory         unlimited            unlimited            bytes");
        write("proc/self/status", "CapEff:\t0000000000000000");
        write("proc/self/cgroup", "0::/pods/one");
        write("sys/fs/cgroup/pods/one/rdma.max", "mlx5_0 hca_handle=max hca_object=max");
    }

    @Test
    void aHealthyMachineHasNoFindings() {
        assertThat(diagnosis(root).all()).isEmpty();
        assertThat(diagnosis(root).firstObstacle()).isNull();
    }

    @Test
    void noAdapter() {
        VerbsDiagnosis empty = diagnosis(root.resolve("nothing"));
        assertThat(empty.all()).containsExactly(empty.firstObstacle());
        assertThat(empty.firstObstacle().fix()).contains("rdma link add");
    }

    @Test
    void missingLibrary() {
        libraries.remove("librdmacm.so.1");
        expect(true, "librdmacm.so.1 is missing", "apt install librdmacm1");
        assertThat(diagnosis(root).firstObstacle()).isNotNull();
    }

    @Test
    void missingDriver() {
        drivers.clear();
        expect(true, "no driver for mlx5_0", "ibverbs-providers");
    }

    @Test
    void efaIsUnsupportedAndFatalOnlyIfItIsTheOnlyAdapter() throws IOException {
        write("sys/class/infiniband/efa_0/node_type", "7: unspecified");
        expect(false, "efa_0 is an EFA adapter, which is unsupported: it has no reliable connections", "tcp");
        write("sys/class/infiniband/mlx5_0/node_type", "7: unspecified");
        assertThat(diagnosis(root).firstObstacle().problem()).contains("unsupported");
    }

    @Test
    void missingDeviceFile() throws IOException {
        Files.delete(root.resolve("dev/infiniband/rdma_cm"));
        expect(true, "rdma_cm does not exist", "modprobe rdma_ucm");
        write(".dockerenv", "");
        expect(true, "rdma_cm does not exist", "--device /dev/infiniband/rdma_cm");
    }

    @Test
    void oneOfTwoAdaptersMayNotBeOpened() throws IOException {
        write("sys/class/infiniband_verbs/uverbs1", "");
        Files.createDirectory(root.resolve("dev/infiniband/uverbs1")); // Not even root can open that for writing.
        expect(false, "uverbs1 may not be opened", "chmod a+rw /dev/infiniband/uverbs1");
    }

    @Test
    void aPortThatIsDownIsFatalOnlyIfItIsTheLast() throws IOException {
        write(PORT + "state", "1: DOWN");
        expect(true, "port 1 of mlx5_0 is down", "ip link set eth2 up");
        write("sys/class/infiniband/mlx5_0/ports/2/state", "4: ACTIVE");
        expect(false, "port 1 of mlx5_0 is down", "cable");
    }

    @Test
    void noSubnetManager() throws IOException {
        write(PORT + "link_layer", "InfiniBand");
        write(PORT + "state", "2: INIT");
        expect(true, "subnet manager", "opensm");
    }

    @Test
    void noAddress() throws IOException {
        Files.delete(root.resolve(PORT + "gids/2"));
        expect(true, "no GID", "ip address add ADDRESS/PREFIX dev eth2");
    }

    @Test
    void littleLockedMemory() throws IOException {
        write("proc/self/limits", "Max locked memory         65536                65536                bytes");
        expect(false, "only 64 KiB", "ulimit -l unlimited");
        write("run/.containerenv", "");
        expect(false, "only 64 KiB", "--ulimit memlock=-1");
        write("proc/self/status", "CapEff:\t0000000000004000");
        assertThat(diagnosis(root).all()).isEmpty();
    }

    @Test
    void aControlGroupAboveLimitsObjects() throws IOException {
        write("sys/fs/cgroup/pods/rdma.max", "mlx5_0 hca_handle=2 hca_object=max");
        expect(false, "hca_handle=2", "'mlx5_0 hca_handle=max hca_object=max' to /sys/fs/cgroup/pods/rdma.max");
    }

    private void expect(boolean fatal, String problem, String fix) {
        assertThat(diagnosis(root).all()).singleElement().satisfies(finding -> {
            assertThat(finding.problem()).contains(problem);
            assertThat(finding.fix()).contains(fix);
            assertThat(finding.fatal()).isEqualTo(fatal);
        });
    }

    private VerbsDiagnosis diagnosis(Path machine) {
        return new VerbsDiagnosis(new SystemFiles(machine), new VerbsDiagnosis.Libraries() {
            @Override
            public boolean has(String library, String symbol) {
                return libraries.contains(library);
            }

            @Override
            public List<String> adapters() {
                return drivers;
            }
        });
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text + "\n");
    }
}
