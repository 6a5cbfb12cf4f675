package weft.sockets.agent;

import static java.lang.constant.ConstantDescs.CD_Boolean;
import static java.lang.constant.ConstantDescs.CD_Class;
import static java.lang.constant.ConstantDescs.CD_Map;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_Throwable;
import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.util.Objects.requireNonNull;

import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.TypeKind;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Adds calls of a {@link Hook} to some methods of one class. */
final class Patch {
    private static final ClassDesc LOADER = ClassDesc.of("java.lang.ClassLoader");
    private static final ClassDesc FIELD = ClassDesc.of("java.lang.reflect.Field");
    private static final ClassDesc FUNCTION = ClassDesc.of("java.util.function.BiFunction");

    /** By a method's name: what writes its new code, given the old. */
    private final Map<String, BiConsumer<CodeBuilder, CodeModel>> writers;

    private Patch(Map<String, BiConsumer<CodeBuilder, CodeModel>> writers) {
        this.writers = writers;
    }

    /** Shows a hook the receiver and the first argument of a method. */
    static Patch atStart(String method, Hook hook) {
        return new Patch(Map.of(method, (code, old) -> {
            callWithLocals(code, hook, 0).pop();
            old.forEach(code);
        }));
    }

    /** As {@link #atStart}, but where the method calls another. */
    static Patch beforeCall(String method, String callee, Hook hook) {
        return new Patch(Map.of(
                method,
                (code, old) -> old.forEach(element -> {
                    if (element instanceof InvokeInstruction call && call.name().equalsString(callee)) {
                        callWithLocals(code, hook, 0).pop();
                    }
                    code.with(element);
                })));
    }

    /** Lets hooks replace the command and the environment, the first two arguments that ProcessBuilder gives ProcessImpl. */
    static Patch processStart() {
        return new Patch(Map.of(
                "start",
                (code, old) -> old.forEach(element -> {
                    if (element instanceof InvokeInstruction call
                            && call.owner().name().equalsString("java/lang/ProcessImpl")) {
                        List<TypeKind> kinds = call.typeSymbol().parameterList().stream()
                                .map(TypeKind::from)
                                .toList();
                        int first = ((CodeAttribute) old).maxLocals();
                        for (int i = kinds.size() - 1; i >= 0; i--) {
                            code.storeLocal(kinds.get(i), first + i);
                        }
                        callWithLocals(code, Hook.CHILD_ENVIRONMENT, first)
                                .checkcast(CD_Map)
                                .astore(first + 1);
                        callWithLocals(code, Hook.CHILD_COMMAND, first)
                                .checkcast(CD_String.arrayType())
                                .astore(first);
                        for (int i = 0; i < kinds.size(); i++) {
                            code.loadLocal(kinds.get(i), first + i);
                        }
                    }
                    code.with(element);
                })));
    }

    /** Lets hooks replace the answers of Netty's {@code Epoll} or {@code IoUring}. */
    static Patch availability() {
        return new Patch(Map.of(
                "isAvailable",
                (code, old) -> beforeReturn(code, old, owner -> {
                    code.invokestatic(CD_Boolean, "valueOf", MethodTypeDesc.of(CD_Boolean, CD_boolean));
                    callWithTop(code, Hook.IS_AVAILABLE, owner)
                            .checkcast(CD_Boolean)
                            .invokevirtual(CD_Boolean, "booleanValue", MethodTypeDesc.of(CD_boolean));
                }),
                "unavailabilityCause",
                (code, old) -> beforeReturn(
                        code,
                        old,
                        owner -> callWithTop(code, Hook.UNAVAILABILITY_CAUSE, owner)
                                .checkcast(CD_Throwable)),
                "ensureAvailability",
                (code, old) -> beforeReturn(
                        code,
                        old,
                        owner -> callWithTop(code.aconst_null(), Hook.ENSURE_AVAILABILITY, owner)
                                .pop())));
    }

    /** Returns the new class file. The loader is the class's own, or null for the JDK's. */
    byte[] applyTo(byte[] bytes, @Nullable ClassLoader loader) {
        ClassHierarchyResolver types = ClassHierarchyResolver.defaultResolver();
        if (loader != null) {
            types = ClassHierarchyResolver.ofResourceParsing(loader).orElse(types);
        }
        ClassFile files = ClassFile.of(ClassFile.ClassHierarchyResolverOption.of(types));
        return files.transformClass(files.parse(bytes), (type, member) -> {
            if (member instanceof MethodModel method
                    && writers.containsKey(method.methodName().stringValue())) {
                var writer = requireNonNull(writers.get(method.methodName().stringValue()));
                type.transformMethod(method, (builder, part) -> {
                    if (part instanceof CodeModel old) {
                        builder.withCode(code -> writer.accept(code, old));
                    } else {
                        builder.with(part);
                    }
                });
            } else {
                type.with(member);
            }
        });
    }

    private static void beforeReturn(CodeBuilder code, CodeModel old, Consumer<ClassDesc> addition) {
        ClassModel owner = old.parent().flatMap(MethodModel::parent).orElseThrow();
        old.forEach(element -> {
            if (element instanceof ReturnInstruction) {
                addition.accept(owner.thisClass().asSymbol());
            }
            code.with(element);
        });
    }

    private static CodeBuilder callWithLocals(CodeBuilder code, Hook hook, int first) {
        return apply(load(code, hook).aload(first).aload(first + 1));
    }

    /** Passes a class, and the value on top of the stack. */
    private static CodeBuilder callWithTop(CodeBuilder code, Hook hook, ClassDesc owner) {
        return apply(load(code, hook).swap().ldc(owner).swap());
    }

    /** The patched class's loader may not see Weft, so the code names only types of the JDK. */
    private static CodeBuilder load(CodeBuilder code, Hook hook) {
        return code.invokestatic(LOADER, "getSystemClassLoader", MethodTypeDesc.of(LOADER))
                .ldc(Hook.class.getName())
                .invokevirtual(LOADER, "loadClass", MethodTypeDesc.of(CD_Class, CD_String))
                .ldc(hook.name())
                .invokevirtual(CD_Class, "getField", MethodTypeDesc.of(FIELD, CD_String))
                .aconst_null()
                .invokevirtual(FIELD, "get", MethodTypeDesc.of(CD_Object, CD_Object))
                .checkcast(FUNCTION);
    }

    private static CodeBuilder apply(CodeBuilder code) {
        return code.invokeinterface(FUNCTION, "apply", MethodTypeDesc.of(CD_Object, CD_Object, CD_Object));
    }
}
