// The few functions of Android's C library that glibc lacks or numbers differently. With them, the
// engine's own x86_64 Android build loads in a desktop JVM.
#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

char __sF[3 * 152];  // stdin, stdout and stderr: all that the engine prints goes to the real stderr
static FILE *stream(FILE *file) { return (size_t)((char *)file - __sF) < sizeof __sF ? stderr : file; }

int bionic_vfprintf(FILE *file, const char *format, va_list values) {
    return vfprintf(stream(file), format, values);
}

int bionic_fprintf(FILE *file, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int written = bionic_vfprintf(file, format, values);
    va_end(values);
    return written;
}

int bionic_fputc(int byte, FILE *file) { return fputc(byte, stream(file)); }
int bionic_fflush(FILE *file) { return fflush(stream(file)); }
size_t bionic_fwrite(const void *data, size_t size, size_t count, FILE *file) {
    return fwrite(data, size, count, stream(file));
}

long bionic_sysconf(int name) {
    if (name == 0x27 || name == 0x28) return getpagesize();
    return name == 0x60 || name == 0x61 ? get_nprocs() : -1;
}

// The x86_64 build aligns to 32 bytes, and then crashes in its AVX-512 kernels, which need 64.
void *bionic_memalign(size_t alignment, size_t size) { return memalign(alignment < 64 ? 64 : alignment, size); }

__asm__(".symver bionic_vfprintf, vfprintf@LIBC\n.symver bionic_fprintf, fprintf@LIBC\n"
        ".symver bionic_fputc, fputc@LIBC\n.symver bionic_fflush, fflush@LIBC\n"
        ".symver bionic_fwrite, fwrite@LIBC\n.symver bionic_sysconf, sysconf@LIBC\n"
        ".symver bionic_memalign, memalign@LIBC");

int *__errno(void) { return &errno; }
size_t __strlen_chk(const char *text, size_t limit) { return strlen(text); }
int __system_property_get(const char *name, char *value) {
    // Without an Android version, the engine leaves XNNPACK off.
    return sprintf(value, "%s", strcmp(name, "ro.build.version.sdk") ? "" : "26");
}
int __android_log_vprint(int priority, const char *tag, const char *format, va_list values) { return 0; }
void android_set_abort_message(const char *message) { fputs(message, stderr); }
