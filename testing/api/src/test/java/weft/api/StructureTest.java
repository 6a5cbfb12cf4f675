package weft.api;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.type;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the shipped code to the structure that docs/architecture.md describes. */
class StructureTest {
    private static final int MOST_CLASSES = 20;
    // These two are the public interfaces, whose names programs depend on.
    private static final Set<String> PUBLIC_PACKAGES = Set.of("weft.fabric", "weft.device");
    private static final List<String> SUPPORT_ORDER =
            List.of("common", "memory", "progress", "link", "framing", "reliable", "datagram", "endpoint");

    private static final Pattern CLASS_NAME = Pattern.compile("`([A-Z]\\w+)[`.]");

    private static final JavaClasses SHIPPED = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/weft/api/") && !location.contains("/generated/"))
            .importPackages("weft");

    @Test
    void packagesHaveNoCycle() {
        slices().matching("weft.(**)").should().beFreeOfCycles().check(SHIPPED);
    }

    @Test
    void providerSupportKeepsItsOrder() {
        List<String> packages = SUPPORT_ORDER.stream()
                .map(name -> "weft.provider.support." + name)
                .toList();
        for (int i = 0; i < packages.size() - 1; i++) {
            noClasses()
                    .that()
                    .resideInAPackage(packages.get(i))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packages.subList(i + 1, packages.size()).toArray(String[]::new))
                    .check(SHIPPED);
        }
    }

    @Test
    void internalPackagesStaySmall() {
        Map<String, List<String>> large = classesBy(JavaClass::getPackageName);
        large.keySet().removeAll(PUBLIC_PACKAGES);
        large.values().removeIf(classes -> classes.size() <= MOST_CLASSES);
        assertThat(large).as("packages of more than %d classes", MOST_CLASSES).isEmpty();
    }

    @Test
    void noTwoClassesShareAName() {
        Map<String, List<String>> shared = classesBy(JavaClass::getSimpleName);
        shared.values().removeIf(classes -> classes.size() == 1);
        assertThat(shared).as("names of several classes").isEmpty();
    }

    @Test
    void everyPackageSaysItsJob() throws IOException {
        List<Path> roots;
        try (Stream<Path> modules = Files.list(Path.of("../../modules"))) {
            roots = modules.map(module -> module.resolve("src/main/java")).toList();
        }
        assertThat(classesBy(JavaClass::getPackageName).keySet())
                .filteredOn(name -> roots.stream()
                        .noneMatch(root -> Files.exists(
                                root.resolve(name.replace('.', '/')).resolve("package-info.java"))))
                .as("packages without a package-info.java")
                .isEmpty();
    }

    @Test
    void theArchitecturePageNamesOnlyClassesThatExist() throws IOException {
        Set<String> shipped = classesBy(JavaClass::getSimpleName).keySet();
        String page = Files.readString(Path.of("../../docs/architecture.md"));
        assertThat(CLASS_NAME.matcher(page).results().map(name -> name.group(1)))
                .isNotEmpty()
                .filteredOn(name -> !shipped.contains(name) && !name.endsWith("Test") && !name.equals("ServerSocket"))
                .isEmpty();
    }

    private static Map<String, List<String>> classesBy(Function<JavaClass, String> key) {
        Map<String, List<String>> groups = SHIPPED.stream()
                .filter(type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"))
                .collect(groupingBy(key, mapping(JavaClass::getName, toList())));
        assertThat(groups).isNotEmpty();
        return groups;
    }
}
