// Stores one scalar of each type.
tile.entry @scalars(
    %to_i1: !tile.ptr<i1>, %the_i1: i1,
    %to_i8: !tile.ptr<i8>, %the_i8: i8,
    %to_i16: !tile.ptr<i16>, %the_i16: i16,
    %to_i32: !tile.ptr<i32>, %the_i32: i32,
    %to_i64: !tile.ptr<i64>, %the_i64: i64,
    %to_f16: !tile.ptr<f16>, %the_f16: f16,
    %to_bf16: !tile.ptr<bf16>, %the_bf16: bf16,
    %to_f32: !tile.ptr<f32>, %the_f32: f32,
    %to_f64: !tile.ptr<f64>, %the_f64: f64) {
  %stored_i1 = tile.store_ptr_tko weak %to_i1, %the_i1 : !tile.ptr<i1>
  %stored_i8 = tile.store_ptr_tko weak %to_i8, %the_i8 : !tile.ptr<i8>
  %stored_i16 = tile.store_ptr_tko weak %to_i16, %the_i16 : !tile.ptr<i16>
  %stored_i32 = tile.store_ptr_tko weak %to_i32, %the_i32 : !tile.ptr<i32>
  %stored_i64 = tile.store_ptr_tko weak %to_i64, %the_i64 : !tile.ptr<i64>
  %stored_f16 = tile.store_ptr_tko weak %to_f16, %the_f16 : !tile.ptr<f16>
  %stored_bf16 = tile.store_ptr_tko weak %to_bf16, %the_bf16 : !tile.ptr<bf16>
  %stored_f32 = tile.store_ptr_tko weak %to_f32, %the_f32 : !tile.ptr<f32>
  %stored_f64 = tile.store_ptr_tko weak %to_f64, %the_f64 : !tile.ptr<f64>
  tile.return
}
